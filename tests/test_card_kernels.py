"""The card search's passes over the rows, and its algebra, against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import payments
from scipy.optimize import minimize
from scipy.special import expit

from evohull.labelled.rows import labelled_rows
from evohull.labelled.sample import Sample
from evohull.rules.evaluate import Evaluator
from evohull.search.cards import kernels
from evohull.search.cards.regression import Loss, Regression
from evohull.search.cards.rounding import rounded_coefficients
from evohull.search.cards.space import as_rows
from evohull.search.cards.tuning import LOG_SHARE
from evohull.search.core.binning import bin_sample
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.packed_rows import PackedRows
from evohull.table.table import as_table

X, Y = payments(500, noise=0.25)
SAMPLE = Sample.of(labelled_rows(X, Y), as_table(X), Y == "fraud")
BINS, CODES = bin_sample(SAMPLE, 16)
CATALOGUE = Catalogue(BINS, 4)
TRUTH = SAMPLE.is_positive * 1.0
WEIGHTS = 100 * SAMPLE.class_shares
PACKED = PackedRows(CATALOGUE, CODES, TRUTH, SAMPLE.weights)
LOSS = Loss(PACKED, 100, ridge=0.5)
PASSES = np.array(
    [Evaluator(SAMPLE.table).holds(CATALOGUE.condition(test)) for test in range(len(CATALOGUE))]
)


def drawn(seed, count):
    """Terms with the intercept first, and a column of 0 and 1 for each."""
    rng = np.random.default_rng(seed)
    tests = (rng.integers(2, len(CATALOGUE), rng.integers(1, 3)).tolist() for _ in range(count))
    terms = as_rows([(), *map(tuple, tests)])
    return terms, PASSES[terms].all(axis=1).T * 1.0


def plain_loss(z):
    log_losses, squares = np.logaddexp(0, z) - TRUTH * z, (expit(z) - TRUTH) ** 2
    return WEIGHTS @ (LOG_SHARE * log_losses + 2 * (1 - LOG_SHARE) * squares)


def fitted(terms):
    return Regression(LOSS, terms, np.zeros(len(terms)))


@settings(max_examples=25)
@given(st.integers(0, 2**31), st.integers(0, 63), st.sampled_from([0.3, 300]))
def test_the_loss_and_its_derivatives(seed, count, spread):
    terms, x = drawn(seed, count)
    coefficients = np.random.default_rng(seed).normal(0, spread, len(terms))
    z = x @ coefficients
    loss, derivatives = LOSS.at(LOSS.patterns(terms), coefficients)
    penalty = 0.25 * coefficients[1:] @ coefficients[1:]
    assert loss == pytest.approx(plain_loss(z) + penalty)
    variance = expit(z) * expit(-z)
    emphasis = WEIGHTS * (LOG_SHARE + 4 * (1 - LOG_SHARE) * variance)
    expected = np.c_[expit(z) - TRUTH, variance] * emphasis[:, None]
    assert derivatives[PACKED.bit_of_row] == pytest.approx(expected, abs=1e-9)
    assert LOSS.scores(terms, coefficients)[PACKED.bit_of_row] == pytest.approx(z)


@settings(max_examples=15)
@given(st.integers(0, 2**31), st.integers(1, 20))
def test_the_regression_finds_what_a_general_optimiser_does(seed, count):
    terms, x = drawn(seed, count)
    fit = fitted(terms)
    theirs = minimize(lambda b: plain_loss(x @ b) + 0.25 * b[1:] @ b[1:], np.zeros(len(terms)))
    assert fit.coefficients == pytest.approx(theirs.x, abs=0.05)
    assert fit.loss == pytest.approx(theirs.fun, abs=0.02)
    curvatures = fit.derivatives[PACKED.bit_of_row, kernels.CURVATURE]
    assert fit.hessian - np.diag([0] + [0.5] * count) == pytest.approx(
        x.T * curvatures @ x, abs=1e-6
    )


@settings(max_examples=15)
@given(st.integers(0, 2**31))
def test_the_promised_gains_of_additions_and_swaps_are_near_those_of_a_refit(seed):
    terms, _ = drawn(seed, 9)
    fit, candidates = fitted(terms[:6]), terms[6:]
    additions = fit.additions(candidates)
    for place, candidate in enumerate(candidates):
        for dropped in (0, 3):
            kept = np.delete(fit.terms, [dropped] * bool(dropped), 0)
            refit = fitted(np.r_[kept, [candidate]])
            promised = (
                additions.gains[place] - bool(dropped) * additions.drop_losses[place, dropped]
            )
            assert promised == pytest.approx(fit.loss - refit.loss, abs=0.3, rel=0.2)
            assert fit.start_for(additions, place, dropped) == pytest.approx(
                refit.coefficients, abs=0.3
            )


def test_a_start_too_far_to_converge_from_claims_no_loss_that_it_has_not_reached():
    terms, _ = drawn(0, 5)
    fit = Regression(Loss(PACKED, 100, 1e-6), terms, np.full(6, 500.0))
    assert fit.loss == pytest.approx(fit.objective.at(LOSS.patterns(terms), fit.coefficients)[0])


@settings(max_examples=15)
@given(st.integers(0, 2**31))
def test_the_best_split_of_each_column_is_the_best_of_all_its_tests(seed):
    terms, x = drawn(seed, 4)
    fit, tests = fitted(terms[:4]), CATALOGUE.tests
    best, gains = np.empty_like(tests.columns), np.empty(len(tests.columns))
    is_usable = np.random.default_rng(seed).random(len(tests.pairs)) < 0.8
    histograms = np.zeros((len(best), CATALOGUE.most_bins + 1, 2))
    arguments = PACKED.codes_by_bit, fit.derivatives, tests, is_usable, PACKED.rows, histograms
    kernels.fill_best_splits(best, gains, terms[4], tests.columns, *arguments)
    gradient, curvature = (fit.derivatives[PACKED.bit_of_row] * x[:, [4]]).T
    shares = PASSES[::2] @ curvature / (curvature.sum() + 1e-9)
    excess = PASSES[::2] @ gradient - shares * gradient.sum()
    expected = is_usable * excess**2 / (curvature.sum() * shares * (1 - shares) + 1)
    for column, test, gain in zip(tests.columns, best, gains, strict=True):
        most = expected[tests.starts[column] : tests.starts[column + 1]].max()
        assert [gain, expected[test >> 1]] == pytest.approx([most, most], abs=1e-9)


@settings(max_examples=15)
@given(st.integers(0, 2**31), st.sampled_from([1, 3, 100]))
def test_whole_points_keep_their_signs_their_limit_and_most_of_the_fit(seed, most):
    terms, x = drawn(seed, 8)
    fit = fitted(terms)
    points = rounded_coefficients(fit, lambda points: np.abs(points).max() <= most)
    assert np.abs(points).max() <= most
    assert (points * fit.coefficients >= 0).all()
    assert np.corrcoef(x @ points, x @ fit.coefficients)[0, 1] > (0.7 if most == 1 else 0.9)
    scores, shares = LOSS.class_shares(terms, points)
    at = (x @ points)[:, None] == scores
    assert shares == pytest.approx(at.T @ (np.c_[1 - TRUTH, TRUTH] * SAMPLE.class_shares[:, None]))
