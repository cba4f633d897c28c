"""From a finished search to the rules worth offering, and a score made of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from evohull.arrays import Floats, Ints
from evohull.fitting import tuning
from evohull.fitting.logistic import fit_non_negative
from evohull.fitting.menu_fitter import Found, MenuFitter, SearchRun
from evohull.menus.score import Score
from evohull.roc.hull import front
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import Evaluator
from evohull.rules.ordering import in_order
from evohull.rules.simplify import simplify
from evohull.search.core import trees
from evohull.search.core.decoding import decode
from evohull.search.core.packed_rows import PackedRows
from evohull.search.guided.archive import SCALE, TEST_PRICE, losses_of
from evohull.search.guided.pruning import pruned


class Shortlist(NamedTuple):
    conditions: list[Condition]
    estimates: Floats  # of each one's rates on new rows
    score: Score


def shortlist(fitter: MenuFitter, run: SearchRun) -> Shortlist:
    """Search all the rows, and keep the best rules, without the parts that decide too few."""
    rows = run.source.of_all()
    found, budget = fitter.search(run, rows), fitter.plan.budget
    forests = [_finished(found, fitter, run, rows)]
    dearest = max(budget.cost_of(_columns_of(tree, fitter)) for tree in forests[0])
    for cost in budget.levels_below(dearest, tuning.MOST_COST_LEVELS):
        if cheaper := fitter.search_within(cost, found, rows):
            forests.append(_finished(found := cheaper, fitter, run, rows))
    forest = trees.distinct(np.concatenate(forests))
    table = fitter.sample.table
    some = Evaluator(
        table.take(np.arange(0, table.n_rows, -(-table.n_rows // tuning.ORDERING_ROWS)))
    )
    conditions = [in_order(simplify(decode(tree, fitter.catalogue)), some) for tree in forest]
    estimates = run.validation.estimate(fitter.searched(forest, rows, run.source))
    best = front(*estimates.T)
    best = best[:: -(-len(best) // tuning.MOST_SCORED_RULES)]
    singles = _commonest_tests(forest[best])
    terms = [*(conditions[i] for i in best), *(decode(tree, fitter.catalogue) for tree in singles)]
    n_rare = fitter.sample.effective_sizes.min()
    intercept, points = _fit_score(np.r_[forest[best], singles], rows, n_rare)
    # The score is overfitted as much as its rules are, so it gets their optimism correction.
    scale = float(np.clip(1 - run.validation.optimism.sum(), 0, tuning.MOST_SCORE_SCALE))
    scored = tuple(
        (t, scale * p) for t, p in zip(terms, points.tolist(), strict=True) if scale * p > 0
    )
    score = Score(float(scale * intercept + logit(fitter.sample.prevalence)), scored)
    return Shortlist(conditions, estimates, score)


def _finished(found: Found, fitter: MenuFitter, run: SearchRun, rows: PackedRows) -> Ints:
    forest = _worth_their_size(found, fitter, run, rows)
    forest = trees.distinct(pruned(forest, fitter.counted_rows, fitter.plan.least_share))
    return _worth_their_size(found._replace(forest=forest), fitter, run, rows)


def _worth_their_size(found: Found, fitter: MenuFitter, run: SearchRun, rows: PackedRows) -> Ints:
    """For each aim and each of a few size limits, the best tree once its price is counted."""
    forest, aims = found.forest, fitter.space.aims
    searched, sizes = fitter.searched(forest, rows, run.source), trees.sizes(forest)
    rates = searched.rates if run.source.is_taught else run.validation.estimate(searched)
    losses = losses_of(aims, rates)
    losses += aims[:, [SCALE]] * found.prices.of(forest) + aims[:, [TEST_PRICE]] * sizes
    limits = [limit for limit in (*tuning.SIZE_LIMITS, sizes.max()) if limit >= sizes.min()]
    winners = [np.where(sizes <= limit, losses, np.inf).argmin(axis=1) for limit in limits]
    return forest.take(np.unique(winners), axis=0)


def _columns_of(tree: Ints, fitter: MenuFitter) -> set[int]:
    tests = trees.argument_of(tree[trees.op_of(tree) == trees.TEST])
    return set(fitter.catalogue.columns[tests].tolist())


def _commonest_tests(forest: Ints) -> Ints:
    """As trees of their own."""
    nodes = forest[trees.op_of(forest) == trees.TEST]
    tests, counts = np.unique(trees.argument_of(nodes), return_counts=True)
    commonest = tests[np.argsort(-counts, kind="stable")[: tuning.MOST_SCORED_TESTS]]
    singles = np.zeros((len(commonest), forest.shape[1]), dtype=np.int64)
    singles[:, 0] = [trees.make(trees.TEST, 0, test) for test in commonest.tolist()]
    return singles


def _fit_score(forest: Ints, packed: PackedRows, n_rare: float) -> tuple[float, Floats]:
    """Log-odds as if the classes were of equal size, so that the rare one counts."""
    flags = packed.flags(forest)
    patterns = np.ascontiguousarray(np.packbits(flags, axis=0).T)
    keys = patterns.view(f"V{patterns.shape[1]}").ravel()
    # Rows on which all the terms agree are one row to the fit.
    _, examples, places = np.unique(keys, return_index=True, return_inverse=True)
    masses = packed.weights * packed.chances, packed.weights * (1 - packed.chances)
    positive, negative = (np.bincount(places, mass) / mass.sum() * n_rare for mass in masses)
    totals = positive + negative
    # Of very many patterns, the light ones are sampled, each standing for those passed over.
    step = totals.sum() / tuning.MOST_SCORED_PATTERNS * (len(totals) > tuning.MOST_SCORED_PATTERNS)
    weights = step * np.diff(totals.cumsum() // step, prepend=0) if step else totals
    kept = np.flatnonzero(weights)
    x = np.ascontiguousarray(flags[:, examples[kept]].T, dtype=np.float64)
    return fit_non_negative(x, positive[kept] / totals[kept], weights[kept], np.eye(len(forest)))
