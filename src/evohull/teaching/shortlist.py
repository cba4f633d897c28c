"""From a finished search to the rules worth offering, and a score made of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from evohull.arrays import Floats, Ints
from evohull.roc.hull import front
from evohull.rules.conditions import Condition
from evohull.rules.menu import Score
from evohull.rules.simplify import simplify
from evohull.search import trees
from evohull.search.decoding import decode
from evohull.search.shelf import losses_of
from evohull.teaching.blend import fit_blend
from evohull.teaching.course import Course
from evohull.teaching.school import School

K = dict(prune=True, hull=True, tests=60, fee=1.5e-4, ridge=1.0, sizes=(1, 2, 3, 4, 6, 8, 12))


class Shortlist(NamedTuple):
    conditions: list[Condition]
    estimates: Floats
    score: Score


def shortlist(
    school: School, course: Course, min_support: float, prevalence: float, n_rows: float
) -> Shortlist:
    forest = course.forest
    forest = forest[_worth_their_tests(forest, course, school.syllabus.aims)]
    if K["prune"]:
        forest = trees.distinct(school.real_lesson.pruned(forest, min_support))
        forest = forest[_worth_their_tests(forest, course, school.syllabus.aims)]
    conditions = [simplify(decode(tree, school.catalogue)) for tree in forest]
    estimates = course.estimate(forest, course.lesson.rates(forest))
    terms = forest
    if K["hull"]:
        terms = forest[front(*estimates.T)]
    if K["tests"]:
        nodes = terms[trees.op_of(terms) == trees.TEST]
        tests, counts = np.unique(trees.argument_of(nodes), return_counts=True)
        tests = tests[np.argsort(-counts, kind="stable")[: K["tests"]]]
        singles = np.zeros((len(tests), forest.shape[1]), dtype=np.int64)
        singles[:, 0] = [trees.make(trees.TEST, 0, t) for t in tests.tolist()]
        terms = trees.distinct(np.r_[terms, singles])
    return Shortlist(
        conditions,
        estimates,
        _score(
            terms,
            [simplify(decode(tree, school.catalogue)) for tree in terms],
            course,
            prevalence,
            n_rows,
        ),
    )


def _worth_their_tests(forest: Ints, course: Course, aims: Floats) -> Ints:
    """For each aim and each of a few size limits, the best tree once every test pays a fee."""
    rates = course.estimate(forest, course.lesson.rates(forest))
    sizes = trees.sizes(forest)
    scale = 2 * np.sqrt(aims[:, 0] * aims[:, 1])[:, None]
    losses = (
        losses_of(aims, course.lesson.rates(forest) if course.is_taught else rates)
        + K["fee"] * scale * sizes
    )
    limits = [limit for limit in (*K["sizes"], sizes.max()) if limit >= sizes.min()]
    return np.unique([np.where(sizes <= limit, losses, np.inf).argmin(axis=1) for limit in limits])


def _score(
    forest: Ints, conditions: list[Condition], course: Course, prevalence: float, n_rows: float
) -> Score:
    lesson = course.lesson
    flags = lesson.flags(forest)
    # Rows on which all rules agree are one row to the fit.
    patterns = np.ascontiguousarray(np.packbits(flags, axis=0).T)
    _, examples, places = np.unique(
        patterns.view(f"V{patterns.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    positive, negative = lesson.weights * lesson.chances, lesson.weights * (1 - lesson.chances)
    # Balanced classes, so that the fit minds the rare one.
    positive, negative = (
        np.bincount(places, part) / part.sum() * n_rows for part in (positive, negative)
    )
    totals = positive + negative
    penalty = K["ridge"] * np.eye(len(forest))
    intercept, points = fit_blend(
        flags[:, examples].T.astype(float), positive / totals, totals, penalty
    )
    kept = float(np.clip(course.optimism.kept, 0, 1.25))
    terms = tuple((c, kept * p) for c, p in zip(conditions, points.tolist(), strict=True) if p > 0)
    return Score(float(kept * intercept + logit(prevalence)), terms)
