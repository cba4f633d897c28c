"""A run of one of the paper's algorithms on a sample, which can be stopped and carried on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.errors import EvohullError
from evohull.labelled.sample import Sample
from evohull.roc.hull import hull, hull_area
from evohull.runtime.deadline import Deadline
from evohull.search.core import trees
from evohull.search.core.binning import MAX_BINS, bin_sample
from evohull.search.core.bitrows import BitRows, affordable_bins
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.layout import Layout
from evohull.search.core.machine import Machine
from evohull.search.core.trees import MAX_NODES, Limits
from evohull.search.paper.algorithms import SCHEMES, Parts, SelectionFunction
from evohull.search.paper.loop import (
    EVALUATED,
    EXTERNAL,
    RECALLED,
    SNAPSHOTS,
    Method,
    Population,
    evolve,
)
from evohull.search.paper.new_rows import rates_on
from evohull.search.paper.variation import Grammar
from evohull.search.selection import Selection
from evohull.table.table import Table


@dataclass(frozen=True)
class Settings:
    parts: Parts
    select: SelectionFunction | None
    size: int
    tournament_size: int
    rates: tuple[float, float, float, float]
    initial_depth: int
    limits: Limits


class Stage(NamedTuple):
    """The population at one moment, a row for each member."""

    training: Floats  # FPR and TPR
    testing: Floats
    n_tests: Ints  # before simplifying


class Evolution:
    """Holds the population but no rows, so a fitted model can keep it for a warm start."""

    def __init__(self, settings: Settings, fingerprint: int, seed: int) -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        # A test brings an IF and a leaf with it, and the rest is room for NOTs.
        capacity = min(MAX_NODES, 6 * settings.limits.tests + 8)
        self._population = Population.empty(settings.size, capacity, seed)
        self._generator = np.random.default_rng(seed)
        self.stages: dict[int, tuple[Ints, Floats]] = {}

    def run(self, sample: Sample, stops: list[int], deadline: Deadline) -> None:
        """Evolve up to the last of `stops`, keeping the members and their rates at each."""
        n_bins = affordable_bins(sample.table.n_rows, len(sample.table.names), MAX_BINS)
        bins, codes = bin_sample(sample, n_bins)
        self.catalogue = Catalogue(bins)
        layout = Layout.of_labels(sample.is_positive, sample.weights)
        rows = BitRows.build(self.catalogue.tests, codes, layout)
        self._totals = np.array(rows.totals)
        settings = self.settings
        grammar = Grammar.within(settings.limits, settings.initial_depth)
        arguments = (
            self._method(),
            grammar,
            self.catalogue.tests,
            rows,
            Machine.on(rows, remembers=True),
        )

        def advance(target: int) -> int:
            stop = min(stop for stop in stops if stop > self.n_evaluations)
            until = self.n_evaluations + 1 if settings.select else min(target, stop)
            evolve(self._population, until, *arguments)
            if settings.select and self.n_evaluations > settings.size:
                self._select_with(settings.select)
            for reached in stops:
                if stop <= reached <= self.n_evaluations:
                    self.stages[reached] = self.members(), self.rates()
            return self.n_evaluations

        deadline.run("Evolving", advance, self.n_evaluations, stops[-1])

    @property
    def n_evaluations(self) -> int:
        return int(self._population.counters[EVALUATED])

    @property
    def n_recalled(self) -> int:
        """Evaluations of a tree met recently, whose counts were looked up."""
        return int(self._population.counters[RECALLED])

    def members(self) -> Ints:
        forest = self._population.forest
        return forest[self._slots, : trees.length_of(forest[self._slots, 0]).max()]

    def rates(self) -> Floats:
        """Each member's FPR and TPR."""
        return self._as_rates(self._population.points[self._slots])

    def staged_rates(self, table: Table, is_positive: Flags) -> dict[int, Stage]:
        width = max(members.shape[1] for members, _ in self.stages.values())
        padded = (np.pad(m, ((0, 0), (0, width - m.shape[1]))) for m, _ in self.stages.values())
        measured = rates_on(np.concatenate(list(padded)), self.catalogue, table, is_positive)
        return {
            stop: Stage(training, testing, trees.sizes(members))
            for (stop, (members, training)), testing in zip(
                self.stages.items(), np.split(measured, len(self.stages)), strict=True
            )
        }

    def history(self) -> dict[str, Floats]:
        taken = self._population.counters[SNAPSHOTS]
        times = self._population.snapshot_times[:taken].tolist()
        moments = dict(zip(times, self._as_rates(self._population.snapshots[:taken]), strict=True))
        moments[self.n_evaluations] = self.rates()
        return {
            "evaluations": np.array(list(moments)),
            "area": np.array([hull_area(*rates.T) for rates in moments.values()]),
            "distinct": np.array([len(np.unique(rates, axis=0)) for rates in moments.values()]),
            "on_hull": np.array([len(hull(*rates.T)) for rates in moments.values()]),
        }

    @property
    def _slots(self) -> Ints:
        return self._population.ranking.order[: self.settings.size].astype(np.int64)

    def _as_rates(self, errors: Floats) -> Floats:
        rates: Floats = np.abs(errors - [0, self._totals[1]]) / self._totals
        return rates

    def _method(self) -> Method:
        settings = self.settings
        sort, indicator, scheme = settings.parts
        selection = Selection.named(sort, indicator, tuple(1.1 * self._totals))
        code = EXTERNAL if settings.select else SCHEMES[scheme]
        return Method(settings.size, code, selection, settings.tournament_size, settings.rates)

    def _select_with(self, select: SelectionFunction) -> None:
        size, ranking = self.settings.size, self._population.ranking
        errors = self._population.points[ranking.order] / self._totals
        chosen = np.asarray(select(errors, size, self._generator))
        others = np.setdiff1d(np.arange(2 * size), chosen)
        if chosen.shape != (size,) or chosen.dtype.kind not in "iu" or len(others) != size:
            raise EvohullError(
                f"A selection function must return {size} different row numbers below {2 * size}."
            )
        ranking.order[:] = ranking.order[np.r_[chosen, others]]
        ranking.level[ranking.order] = np.arange(2 * size)
