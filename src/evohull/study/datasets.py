"""A study's data: from a folder, generated, or downloaded, and checked against what is known."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from platformdirs import user_cache_path

from evohull.arrays import AnyArray, Ints, TableLike
from evohull.errors import EvohullError, suggestion
from evohull.labelled.labels import Labels
from evohull.study.known import KNOWN
from evohull.table.column import Column
from evohull.table.kinds import Kind
from evohull.table.reading import read_table
from evohull.table.table import Table, as_table, table_of_columns

_IDENTIFIERS = {"timestamp", "cylinder_number", "job_number"}  # in bands
_LISTED_AS_INTEGERS = {"mammographic": {"Shape", "Margin"}}  # by UCI, though they are categories
_MONKS = {
    "monks-1": lambda a: a[0] == a[1] or a[4] == 1,
    "monks-2": lambda a: a.count(1) == 2,
    "monks-3": lambda a: (a[4] == 3 and a[3] == 1) or (a[4] != 4 and a[1] != 3),
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Plain arrays, so that it travels to workers with no shared disk. Class 1 of 2 is rarer."""

    columns: list[Column]
    classes: Ints

    @classmethod
    def of(cls, X: TableLike, y: Any) -> "Dataset":
        table = as_table(X)
        labels = Labels.of(y, table.n_rows)
        counts = np.bincount(labels.codes)
        is_flipped = len(counts) == 2 and counts[0] < counts[1]
        return cls(table.columns(), 1 - labels.codes if is_flipped else labels.codes)

    def take(self, rows: AnyArray) -> "Dataset":
        return Dataset([column.take(rows) for column in self.columns], self.classes[rows])

    def complete_rows(self) -> "Dataset":
        return self.take(~np.any([np.isnan(column.cells) for column in self.columns], axis=0))

    @property
    def table(self) -> Table:
        return table_of_columns(self.columns, len(self.classes))

    @cached_property
    def fingerprint(self) -> str:
        described = [(c.name, str(c.kind), c.levels, c.cells.tobytes()) for c in self.columns]
        return str(
            joblib.hash((repr([d[:3] for d in described]), [d[3] for d in described], self.classes))
        )


def load_dataset(name: str, folder: str | Path | None) -> Dataset:
    if folder is not None:
        dataset = _from_folder(name, Path(folder))
    elif name in _MONKS:
        dataset = _monks(name)
    elif name in KNOWN:
        dataset = joblib.Memory(user_cache_path("evohull") / "data", verbose=0).cache(_download)(
            name
        )
    else:
        raise EvohullError(f"Give a data folder that holds {name!r}. {suggestion(name, KNOWN)}")
    _check_counts(name, dataset)
    return dataset


def _check_counts(name: str, dataset: Dataset) -> None:
    counts = tuple(sorted(np.bincount(dataset.classes).tolist()))
    if name in KNOWN and counts != KNOWN[name].class_counts:
        raise EvohullError(
            f"{name} should have classes of {KNOWN[name].class_counts} rows, but has {counts}."
        )


def _from_folder(name: str, folder: Path) -> Dataset:
    """The label is the last column. An index.json may name the file and its nominal columns."""
    index = folder / "index.json"
    entries = json.loads(index.read_text(encoding="utf-8")) if index.exists() else []
    entry: dict[str, Any] = next((entry for entry in entries if entry["name"] == name), {})
    files = (
        [folder / entry["file"]]
        if entry
        else [f for f in sorted(folder.iterdir()) if f.name.startswith(f"{name}.")]
    )
    if not files:
        raise EvohullError(f"{folder} holds no data set {name!r}.")
    nominal = [*entry.get("categorical", ()), read_table(files[0]).names[-1]]
    *columns, label = read_table(files[0], category=nominal).columns()
    return Dataset.of(table_of_columns(columns, len(label.cells)), label.cells)


def _monks(name: str) -> Dataset:
    rows = list(product(*(range(1, size + 1) for size in (3, 3, 2, 3, 4, 2))))
    columns = (
        Column(f"a{i + 1}", Kind.CODE, c) for i, c in enumerate(np.array(rows, float).T.copy())
    )
    return Dataset.of(table_of_columns(columns, len(rows)), list(map(_MONKS[name], rows)))


def _download(name: str) -> Dataset:
    """It is checked here too, so that a wrong answer is never cached."""
    known = KNOWN[name]
    try:
        X, y, nominal = (
            _from_openml(known.openml_id) if known.openml_id else _from_uci(known.uci_id)
        )
    except ImportError:
        raise EvohullError("Downloading needs the study extra: pip install '.[study]'") from None
    except Exception as error:
        raise EvohullError(f"Could not download {name}: {error}. Give a data folder.") from error
    nominal |= _LISTED_AS_INTEGERS.get(name, set())
    columns = [
        replace(column, kind=Kind.CODE)
        if column.name in nominal and column.kind is Kind.NUMBER
        else column
        for column in as_table(X).columns()
        if column.name not in _IDENTIFIERS
    ]
    dataset = Dataset.of(table_of_columns(columns, len(X)), y)
    _check_counts(name, dataset)
    return dataset


def _from_openml(data_id: int) -> tuple[Any, Any, set[str]]:
    from sklearn.datasets import fetch_openml

    X, y = fetch_openml(data_id=data_id, as_frame=True, return_X_y=True, cache=False)
    return X, y, set()


def _from_uci(uci_id: int | None) -> tuple[Any, Any, set[str]]:
    from ucimlrepo import fetch_ucirepo

    found = fetch_ucirepo(id=uci_id)
    nominal = found.variables.name[found.variables.type == "Categorical"]
    return found.data.features, found.data.targets.iloc[:, 0], set(nominal)
