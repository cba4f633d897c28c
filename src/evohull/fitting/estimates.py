"""Each rule's rates on the training rows, and its estimated rates on new rows."""

from collections.abc import Sequence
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


def estimated(training: Rates, estimate: Floats | None, searched_shares: Floats) -> Rates:
    """`estimate` corrects only the rows that were searched. The others are new to the rule already.

    A rule with no estimate is the user's own, which was not fitted to these rows.
    """
    rates = replace(training, source=Source.ESTIMATE)
    if estimate is None:
        return rates
    blend = searched_shares * estimate + (1 - searched_shares) * [training.fpr, training.tpr]
    return rates.at(*blend.tolist())
