"""From a finished search to the rules worth offering, and a score made of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from evohull.arrays import Floats, Ints
from evohull.fitting.logistic import fit_blend
from evohull.fitting.menu_fitter import MenuFitter
from evohull.fitting.search_run import SearchRun
from evohull.roc.hull import front
from evohull.rules.conditions import Condition
from evohull.rules.menu import Score
from evohull.rules.simplify import simplify
from evohull.search.core import trees
from evohull.search.core.decoding import decode
from evohull.search.core.packed_rows import PackedRows
from evohull.search.guided.archive import SCALE, losses_of
from evohull.search.guided.pruning import pruned

_FEE = 1.5e-4  # what each test and each bracket must save, in cost
_SIZE_LIMITS = (1, 2, 3, 4, 6, 8, 12)
_MOST_SCORED_RULES = 40
_MOST_SCORED_TESTS = 60
_MOST_SCORED_PATTERNS = 20_000


class Shortlist(NamedTuple):
    conditions: list[Condition]
    estimates: Floats
    score: Score


def shortlist(fitter: MenuFitter, run: SearchRun, least_share: float) -> Shortlist:
    """`least_share` of the training rows must depend on every part of a rule."""
    forest = _worth_their_tests(run.forest, run, fitter.space.aims)
    forest = trees.distinct(pruned(forest, fitter.real_rows, least_share))
    forest = _worth_their_tests(forest, run, fitter.space.aims)
    conditions = [simplify(decode(tree, fitter.catalogue)) for tree in forest]
    estimates = run.estimate(forest, run.packed.rates(forest))
    best = front(*estimates.T)
    best = best[:: -(-len(best) // _MOST_SCORED_RULES)]
    singles = _commonest_tests(forest[best])
    terms = [
        *(conditions[place] for place in best),
        *(decode(t, fitter.catalogue) for t in singles),
    ]
    intercept, points = _fit_score(np.r_[forest[best], singles], run.packed, fitter.evidence.min())
    # The score is as hopeful as the rules, and gives up as much.
    kept = float(np.clip(1 - run.optimism.sum(), 0, 1.25))
    scored = tuple(
        (term, kept * p) for term, p in zip(terms, points.tolist(), strict=True) if kept * p > 0
    )
    score = Score(float(kept * intercept + logit(fitter.sample.prevalence)), scored)
    return Shortlist(conditions, estimates, score)


def _worth_their_tests(forest: Ints, run: SearchRun, aims: Floats) -> Ints:
    """For each aim and each of a few size limits, the best tree once its nodes have paid a fee."""
    rates, sizes = run.packed.rates(forest), trees.sizes(forest)
    losses = losses_of(aims, rates if run.is_taught else run.estimate(forest, rates))
    losses += _FEE * aims[:, [SCALE]] * trees.length_of(forest[:, 0])
    limits = [limit for limit in (*_SIZE_LIMITS, sizes.max()) if limit >= sizes.min()]
    winners = [np.where(sizes <= limit, losses, np.inf).argmin(axis=1) for limit in limits]
    return forest.take(np.unique(winners), axis=0)


def _commonest_tests(forest: Ints) -> Ints:
    """As trees of their own."""
    nodes = forest[trees.op_of(forest) == trees.TEST]
    tests, counts = np.unique(trees.argument_of(nodes), return_counts=True)
    commonest = tests[np.argsort(-counts, kind="stable")[:_MOST_SCORED_TESTS]]
    singles = np.zeros((len(commonest), forest.shape[1]), dtype=np.int64)
    singles[:, 0] = [trees.make(trees.TEST, 0, test) for test in commonest.tolist()]
    return singles


def _fit_score(forest: Ints, packed: PackedRows, n_rare: float) -> tuple[float, Floats]:
    """Log-odds as if the classes were of equal size, so that the fit minds the rare one."""
    flags = packed.flags(forest)
    patterns = np.ascontiguousarray(np.packbits(flags, axis=0).T)
    keys = patterns.view(f"V{patterns.shape[1]}").ravel()
    # Rows on which all the terms agree are one row to the fit.
    _, examples, places = np.unique(keys, return_index=True, return_inverse=True)
    masses = packed.weights * packed.chances, packed.weights * (1 - packed.chances)
    positive, negative = (np.bincount(places, mass) / mass.sum() * n_rare for mass in masses)
    totals = positive + negative
    # Of very many patterns, the light ones are sampled, each standing for those passed over.
    step = totals.sum() / _MOST_SCORED_PATTERNS * (len(totals) > _MOST_SCORED_PATTERNS)
    weights = step * np.diff(totals.cumsum() // step, prepend=0) if step else totals
    kept = np.flatnonzero(weights)
    x = np.ascontiguousarray(flags[:, examples[kept]].T, dtype=np.float64)
    return fit_blend(x, positive[kept] / totals[kept], weights[kept], np.eye(len(forest)))
