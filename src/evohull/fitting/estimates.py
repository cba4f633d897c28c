"""Each rule's rates on the training rows, and its estimated rates on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evohull.arrays import Floats
from evohull.labelled.sample import Sample
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import measure


def training_rates(conditions: Sequence[Condition], sample: Sample) -> list[Rates]:
    in_order = sample.take(np.argsort(sample.origin))  # which reads memory in order
    return measure(conditions, in_order.table, in_order.outcomes(Source.TRAINING))


def shares_flagged(conditions: Sequence[Condition], sample: Sample) -> list[float]:
    """Of the observations, whatever their weights."""
    unweighted = replace(sample, weights=sample.counts.astype(float), groups=None)
    return [rates.alert_rate for rates in training_rates(conditions, unweighted)]


def evidence_of(
    estimates: Mapping[Condition, Floats | None], sample: Sample, searched: Sample, has_folds: bool
) -> dict[Condition, tuple[Rates, ...]]:
    """Each rule's training rates and then, unless the rows were too few for folds, its estimate.

    `estimates` correct only the rows that were searched, as the others are new to a rule already.
    A rule with None is the user's own, which was not fitted to these rows.
    """
    shares, evidence = searched.class_counts / sample.class_counts, {}
    training = training_rates(list(estimates), sample)
    for (condition, estimate), seen in zip(estimates.items(), training, strict=True):
        rates = replace(seen, source=Source.ESTIMATE)
        if estimate is not None:
            rates = rates.at(*(shares * estimate + (1 - shares) * [seen.fpr, seen.tpr]).tolist())
        evidence[condition] = (seen, rates)[: 1 + has_folds]
    return evidence
