"""A menu beside boosted trees that were tuned on the same training rows."""

import numpy as np

from evohull.arrays import Floats
from evohull.baselines.boosting import fit_tuned_boosting
from evohull.fitting.tuning import MOST_ROWS
from evohull.labelled.rows import LabelledRows
from evohull.labelled.sample import Sample
from evohull.menus.menu import Menu
from evohull.roc.hull import curve_area
from evohull.roc.rates import points_of
from evohull.roc.scores import curve
from evohull.table.identifiers import identifiers


def against_boosting(
    menu: Menu, training: LabelledRows, held_out: LabelledRows
) -> tuple[Floats, dict[str, float]]:
    """Boosted trees' ROC curve on the held-out rows, and the areas under it and under ours."""
    left_out = identifiers(training.table) if training.left_out is None else []
    fields = [field for name, field in menu.schema.items() if name not in left_out]
    labels = menu.negative, menu.positive
    sample = Sample.of(training, training.table.read_as(fields), training.labels.positives(*labels))
    booster = fit_tuned_boosting(sample.observations(MOST_ROWS, np.random.default_rng(0)), seed=0)
    is_positive = held_out.labels.positives(*labels)
    weights = held_out.total_weights
    curves = {
        "rules": points_of([rule.held_out for rule in menu.hull() if rule.held_out]),
        "score": curve(menu.scores(held_out.table), is_positive, weights)[1],
        "boosted": curve(booster.score(held_out.table.read_as(fields)), is_positive, weights)[1],
    }
    return curves["boosted"], {name: curve_area(*points.T) for name, points in curves.items()}
