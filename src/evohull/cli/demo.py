"""`evohull demo`."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.datasets import load_breast_cancer

from evohull.cli import fit
from evohull.cli.options import Reading, Roles, Steering
from evohull.cli.output import note
from evohull.saving import replacing

_CREDIT = "Wisconsin diagnostic breast cancer data, by W. Wolberg, W. N. Street and O. Mangasarian."


def run(report: Path | None, save_data: Path | None) -> None:
    note(_CREDIT)
    if save_data is not None:
        _write_data(save_data)
        return
    with TemporaryDirectory(prefix="evohull-") as folder:
        _write_data(path := Path(folder) / "biopsies.csv")
        roles = Roles(target="diagnosis", positive="malignant")
        fit.run(path, roles, Steering(), Reading(), (0.25, 0), fit.Outputs(report=report))
    note("\nOn your own file: evohull fit DATA --target COLUMN -o model.json --report report.html")


def _write_data(path: Path) -> None:
    data = load_breast_cancer()
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["id", *(name.replace(" ", "_") for name in data.feature_names), "diagnosis"]
        )
        for number, (row, label) in enumerate(zip(data.data.tolist(), data.target, strict=True), 1):
            writer.writerow([number, *row, data.target_names[label]])
