"""`evohull predict`."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from evohull.cards.menu import CardMenu, CreditScale, as_card_menu
from evohull.cli.chosen import open_chosen
from evohull.cli.options import Choosing, Reading
from evohull.models.streaming import Request, form_of, write_predictions
from evohull.saving import check_outputs
from evohull.table.files.options import ReadOptions


class Extras(NamedTuple):
    ids: list[str]
    score: bool
    explain: bool
    n_reasons: int
    wording: Path | None
    scale: CreditScale | None


def run(
    path: Path,
    data: Path,
    choosing: Choosing,
    reading: Reading,
    extras: Extras,
    output: Path | None,
    as_json: bool,
) -> None:
    check_outputs([output], [path, data, choosing.calibrate, extras.wording])
    saved, choice = open_chosen(path, choosing, reading)
    model, form = saved.model, "json" if as_json else form_of(output)
    scorer = model.narrowed(choice) if extras.score else None
    has_card = extras.n_reasons or extras.scale or (extras.score and isinstance(model, CardMenu))
    card = as_card_menu(model.narrowed(choice), extras.scale).card if has_card else None
    request = Request(
        model.decision(choice),
        scorer,
        extras.ids,
        extras.explain,
        form,
        card,
        extras.n_reasons,
        extras.wording,
    )
    layout = model.origin.layout if model.origin else None
    write_predictions(request, data, output, ReadOptions(**asdict(reading)), layout)
