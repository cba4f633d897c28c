"""A menu's rules beside the user's current rule, and beside boosted trees."""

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
from evohull.rules.rule import Rule
from evohull.table.identifiers import identifiers


def against_rule(
    current: Rule, rules: dict[int, Rule], rows: LabelledRows
) -> dict[int, dict[str, int]]:
    """For each rule, the observations that it and the current one decide differently."""
    is_positive = rows.labels.positives(current.negative, current.positive)
    before, changes = current.flags(rows.table), {}
    for place, rule in rules.items():
        flagged = rule.flags(rows.table)
        gained, dropped = flagged & ~before, before & ~flagged
        cells = {
            "newly_caught": gained & is_positive,
            "lost": dropped & is_positive,
            "new_alarms": gained & ~is_positive,
            "alarms_spared": dropped & ~is_positive,
        }
        changes[place] = {name: int(rows.present_counts @ cell) for name, cell in cells.items()}
    return changes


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
