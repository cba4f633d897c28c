"""What the folds show of a way of learning: how much it overfits, and what its choices cost."""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.fitting.tuning import CHANCE_GROWTH, CHANCE_ROWS_PER_NODE
from evohull.roc.cost import MISS_WEIGHTS, chosen_rates, mean_cost
from evohull.roc.hull import front
from evohull.roc.optimism import Apparent, corrected, fit_optimism

_LEAST_COST = 0.005  # added to a training cost, which may be 0, before dividing by it


class Searched(NamedTuple):
    """Candidate classifiers, one to a row: their training rates and their sizes."""

    rates: Floats
    size_shares: Floats  # of the most tests allowed
    n_nodes: Ints  # as a measure of their capacity to overfit

    def take(self, places: Ints) -> "Searched":
        return Searched(self.rates[places], self.size_shares[places], self.n_nodes[places])


class FoldResult(NamedTuple):
    searched: Searched
    validation: Floats  # the classifiers' rates on the fold's validation rows
    class_weights: Floats  # of those rows

    def take(self, places: Ints) -> "FoldResult":
        return FoldResult(self.searched.take(places), self.validation[places], self.class_weights)


class Validation:
    """`sizes` are the effective numbers of negatives and positives."""

    def __init__(self, results: list[FoldResult], sizes: Floats, is_taught: bool) -> None:
        self.results, self._sizes, self.is_taught = results, sizes, is_taught
        self.optimism = np.zeros(2)
        # Twice: the second fit uses only the classifiers that the first would put on the menu.
        if results:
            self._fit_optimism(results)
            self._fit_optimism([r.take(front(*self.estimate(r.searched).T)) for r in results])

    @property
    def cost(self) -> float:
        """The cost on validation rows of the classifiers that each fold would have chosen."""
        flagged, totals = np.zeros((len(MISS_WEIGHTS), 2)), np.zeros(2)
        for searched, validation, class_weights in self.results:
            flagged += chosen_rates(self.estimate(searched), validation) * class_weights
            totals += class_weights
        return mean_cost(flagged / totals.clip(1))

    @property
    def cost_ratio(self) -> float:
        """How many times its training cost a fold's classifier costs on validation rows."""
        costs = [mean_cost(chosen_rates(r.searched.rates, r.searched.rates)) for r in self.results]
        return self.cost / float(np.mean(costs or [1]) + _LEAST_COST)

    def estimate(self, searched: Searched) -> Floats:
        """The rates on new rows."""
        return corrected(self._apparent(searched), self.optimism)

    def _fit_optimism(self, results: list[FoldResult]) -> None:
        searched = Searched(*map(np.concatenate, zip(*(r.searched for r in results), strict=True)))
        validation = np.concatenate([result.validation for result in results])
        weights = np.concatenate(
            [np.tile(r.class_weights, (len(r.validation), 1)) for r in results]
        )
        self.optimism = fit_optimism(self._apparent(searched), validation, weights)

    def _apparent(self, searched: Searched) -> Apparent:
        """On real rows a larger rule overfits more. A teacher's errors are the same for all."""
        exposure = np.ones(len(searched.rates))
        chance_rows = np.full(searched.rates.shape, CHANCE_ROWS_PER_NODE)
        if not self.is_taught:
            exposure = np.sqrt(searched.size_shares)
            per_node = np.maximum(CHANCE_ROWS_PER_NODE, CHANCE_GROWTH * np.sqrt(self._sizes.min()))
            chance_rows += per_node * searched.n_nodes[:, None]
        return Apparent(searched.rates, exposure, chance_rows / (self._sizes + 2 * chance_rows))
