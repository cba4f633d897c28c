"""The ensembles' kernels, each against a slow, plain way to get the same answer."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import payments
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from evohull.ensemble import decision_tree, neighbours, network
from evohull.ensemble.ballots import Ballots, Truth, vote
from evohull.ensemble.calibration import Calibration
from evohull.ensemble.splits import Splits
from evohull.ensemble.views import whitening
from evohull.forests.forest import class_tree, outputs_of
from evohull.forests.grower import Growth, Targets
from evohull.rules.evaluate import Evaluator
from evohull.runtime.random import new_state
from evohull.table.table import as_table

seeds = st.integers(0, 2**31)


@given(seeds, st.sampled_from([3, 90, 1300]))
@settings(max_examples=20)
def test_neighbour_votes_match_sorting_all_the_distances(seed, n_rows):
    rng = np.random.default_rng(seed)
    features = rng.integers(6, size=(n_rows, 3)).astype(np.float32)  # many ties and twins
    n_classes = rng.choice([3, 15, 16])
    store = neighbours.Store(features, rng.integers(n_classes, size=n_rows).astype(np.int16))
    queries = neighbours.Queries.of(features[:70], np.arange(n_rows)[:70])
    subsets = rng.random((4, n_rows)) < np.array([[0.005], [0.03], [0.2], [0.9]])
    subsets[:, 0], ks = True, rng.integers(1, 16, 4)
    answers = np.empty((4, queries.n_rows), dtype=np.int16)
    lists, work = (
        neighbours.neighbour_lists(queries, store),
        neighbours.Work.sized(n_rows, n_classes),
    )
    neighbours.classify(answers, subsets, ks, queries, store, lists, work)
    for subset, k, found in zip(subsets, ks, answers, strict=True):
        for row, answer in enumerate(found):
            [distances] = cdist(features[[row]], features, "cityblock")
            usable = np.flatnonzero(subset & (np.arange(n_rows) != row))
            votes = store.classes[usable[np.argsort(distances[usable], kind="stable")[:k]]].tolist()
            counts = [votes[: i + 1].count(vote) for i, vote in enumerate(votes)]
            assert answer == (votes[np.argmax(counts)] if votes else -1)


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_the_network_trains_as_scikit_learns_does_from_the_same_start():
    rng, rows = np.random.default_rng(0), np.arange(network.BATCH)
    x, y = rng.normal(size=(len(rows), 4)).astype(np.float32), rows % 3
    store, work = neighbours.Store(x, y.astype(np.int16)), network.Work.sized(4, 3)
    schedule = network.Schedule(12, 0.03, 0.03, 0.0, 0.0)
    network.train(rows[:0], np.ones(len(x)), store, schedule, work, new_state(0))
    start = work.matrices[0].astype(float)
    network.train(rows, np.ones(len(x)), store, schedule, work, new_state(0))
    oracle = MLPClassifier((network.LANES,), alpha=0, learning_rate_init=schedule.first_rate)
    oracle.partial_fit(x.astype(float), y, classes=[0, 1, 2])
    oracle.coefs_, oracle.intercepts_ = [start[:4], start[5:8].T.copy()], [start[4], start[8, :3]]
    del oracle._optimizer
    for _ in range(schedule.n_epochs):
        oracle.partial_fit(x.astype(float), y)
    assert work.matrices[0, :4] == pytest.approx(oracle.coefs_[0], abs=2e-3)
    for new in (x, rng.normal(size=(150, 4)).astype(np.float32)):
        assert (
            network.classify(work.matrices[0], new, 3) == oracle.predict(new.astype(float))
        ).all()


def test_whitening_leaves_features_uncorrelated_and_drops_a_constant():
    rng = np.random.default_rng(0)
    features = np.c_[rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)), np.ones(500)]
    white = features @ whitening(features, np.array([1, 0.9, 0.8, 0.1]))
    assert np.corrcoef(white[:, :3].T) == pytest.approx(np.eye(3), abs=0.1)
    assert white[:, 3] == pytest.approx(0, abs=1e-6)


def test_a_tie_among_many_members_goes_to_the_first():
    votes = np.array([*range(2, 60), 1, 0, 1, 0], dtype=np.int16)[:, None]
    assert vote(list(votes), 60).argmax() == 1


@given(seeds, st.integers(1, 9), st.integers(2, 5))
def test_both_accuracies_match_counting_votes_row_by_row(seed, n_members, n_classes):
    rng = np.random.default_rng(seed)
    answers = rng.integers(-1, n_classes, size=(n_members, 50), dtype=np.int16)
    truth = Truth(rng.integers(n_classes, size=50, dtype=np.int16), rng.random(50), n_classes)
    mask = rng.random(n_members) < 0.7
    mask[-1], leads, winners = True, [], []
    for votes, right in zip(answers[mask].T.tolist(), truth.classes, strict=True):
        counts = Counter(given for given in votes if given >= 0)
        leads.append(counts[right] - max(counts[c] for c in range(n_classes) if c != right))
        winners.append(max(counts, key=counts.get, default=-1))
    credits = {True: norm.cdf(leads, scale=mask.sum() ** 0.5), False: winners == truth.classes}
    for is_steady, own in credits.items():
        [error] = Ballots.of(answers, truth, is_steady).errors(mask[None])
        assert 1 - error == pytest.approx(np.average(own, weights=truth.weights))
    assert (vote(list(answers[mask]), n_classes).argmax(axis=1) == np.clip(winners, 0, None)).all()


def test_calibration_does_as_well_as_the_true_chances_of_independent_members():
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=4000).astype(np.int16)
    answers = np.where(rng.random((7, 4000)) < 0.25, classes, rng.integers(3, size=(7, 4000)))
    shares = vote(list(answers.astype(np.int16)), 3)
    true = 2 ** (7 * shares)  # as a member is twice as likely to give the right class as another
    chances = Calibration.fit(answers, Truth(classes, np.ones(4000), 3))(shares)
    least = log_loss(classes, true / true.sum(axis=1, keepdims=True))
    assert log_loss(classes, chances) < least + 0.005 < log_loss(classes, shares)
    assert (chances.argmax(axis=1) == shares.argmax(axis=1)).all()


@settings(max_examples=15)
@given(seeds, st.booleans())
def test_a_tree_sends_rows_where_its_tests_do_and_each_leaf_has_their_heaviest_class(
    seed, is_random
):
    rng, table = np.random.default_rng(seed), as_table(payments(150, seed)[0])
    classes, weights = rng.integers(4, size=150).astype(np.uint8), rng.uniform(0.5, 2, 150)
    splits, holds = Splits.of(table), Evaluator(table).holds
    growth, targets = Growth(6, 2, 3, is_random, 1e-9), Targets(weights, weights, classes)
    grown, _ = class_tree(splits.codes, targets, np.arange(150), growth, new_state(seed))
    nodes, expected = splits.with_tests(grown), np.empty(150)

    def visit(at, rows):
        test, child, answer = nodes[at]
        assert answer == np.bincount(classes[rows], weights[rows]).argmax()
        expected[rows] = answer
        if child != at:
            visit(child + 1, rows & holds(splits.tests[test]))
            visit(child, rows & ~holds(splits.tests[test]))

    visit(0, np.ones(150, dtype=bool))
    ranges = decision_tree.Tests(splits.tests).on(table)
    assert (decision_tree.answers_of(nodes, ranges) == expected).all()
    assert (outputs_of(grown, splits.codes, np.arange(150)[::-1]) == expected[::-1]).all()
