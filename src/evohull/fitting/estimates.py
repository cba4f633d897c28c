"""Each rule's rates on the training rows, and its estimated rates on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evohull.arrays import Floats
from evohull.labelled.sample import Sample
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import measure


def training_rates(conditions: Sequence[Condition], sample: Sample) -> list[Rates]:
    in_order = sample.in_given_order
    return measure(conditions, in_order.table, in_order.outcomes(Source.TRAINING))


def shares_flagged(conditions: Sequence[Condition], sample: Sample) -> list[float]:
    """Of the observations, whatever their weights."""
    unweighted = replace(
        sample, weights=sample.counts.astype(float), groups=None, is_weighted=False
    )
    return [rates.alert_rate for rates in training_rates(conditions, unweighted)]


def evidence_of(
    estimates: Mapping[Condition, Floats | None],
    sample: Sample,
    searched_shares: Floats,
    has_folds: bool,
) -> dict[Condition, tuple[Rates, ...]]:
    """Each rule's training rates and then, unless the rows were too few for folds, its estimate.

    `estimates` correct only the share of each class that was searched, as the other rows are new to
    a rule already. A rule with None is the user's own, which was not fitted to these rows.
    """
    evidence, training = {}, training_rates(list(estimates), sample)
    for (condition, estimate), seen in zip(estimates.items(), training, strict=True):
        by_case = seen.by_case and replace(seen.by_case, source=Source.ESTIMATE)
        rates = replace(seen, source=Source.ESTIMATE, by_case=by_case)
        if estimate is not None:
            fpr, tpr = searched_shares * estimate + (1 - searched_shares) * [seen.fpr, seen.tpr]
            rates = rates.at(float(fpr), float(tpr), *_by_case(seen, float(tpr)))
        evidence[condition] = (seen, rates)[: 1 + has_folds]
    return evidence


def _by_case(seen: Rates, recall: float) -> tuple[float, ...]:
    """The estimate by case, given that of the recall by weight.

    Overfitting changes which cases are flagged, but hardly how many. So the recall moves as it
    does by weight, and the FPR makes up the difference.
    """
    if (cases := seen.by_case) is None:
        return ()
    if recall <= seen.tpr:
        tpr = cases.tpr * recall / (seen.tpr or 1)
    else:
        tpr = 1 - (1 - cases.tpr) * (1 - recall) / (1 - seen.tpr)
    share = cases.prevalence
    tpr = min(tpr, cases.alert_rate / share)
    return max((cases.alert_rate - share * tpr) / (1 - share), 0.0), tpr
