"""Each kernel against a slow, plain way to get the same answer."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import payments

from evohull import Rule
from evohull.fitting.aims import plan_aims
from evohull.labelled.rows import labelled_rows
from evohull.labelled.sample import Sample
from evohull.rules.conditions import count_tests
from evohull.search.core import trees
from evohull.search.core.binning import bin_sample
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.column_budget import ColumnBudget
from evohull.search.core.decoding import decode
from evohull.search.core.encoding import encode
from evohull.search.core.packed_rows import PackedRows
from evohull.search.core.thresholds import roundest
from evohull.search.guided import pruning
from evohull.search.guided.archive import SCALE, losses_of
from evohull.search.guided.consensus import common_tests, with_common_tests
from evohull.search.guided.island import Island, SearchSpace
from evohull.search.guided.prices import Prices
from evohull.search.guided.tuning import NODE_COST, POINT_COST
from evohull.table.table import as_table

seeds = st.integers(0, 2**31)


def prepared(n_rows, weights=None):
    X, y = payments(n_rows, noise=0.2)
    sample = Sample.of(labelled_rows(X, y, weights), as_table(X), y == "fraud")
    bins, codes = bin_sample(sample, 16)
    catalogue = Catalogue(bins, 4)
    return sample, catalogue, PackedRows(catalogue, codes, sample.is_positive * 1.0, sample.weights)


def space_of(catalogue, max_tests, max_columns=None):
    budget = ColumnBudget.of(np.arange(len(catalogue.bins), dtype=float), max_columns)
    prices = Prices(np.zeros(len(catalogue)), 0.01, catalogue.columns, catalogue.slopes, budget)
    aims = plan_aims(0.3, None, None, 1e-4)
    return SearchSpace(catalogue, prices, trees.Limits(max_tests, 4), *aims, True)


def random_tree(rng, n_tests):
    def nodes(depth):
        if depth == 0 or rng.random() < 0.3:
            return [trees.make(trees.TEST, 0, int(rng.integers(n_tests)))]
        op = int(rng.choice([trees.IF, trees.AND, trees.OR, trees.NOT, trees.VOTE, trees.VOTE]))
        arity = {trees.IF: 3, trees.NOT: 1, trees.VOTE: int(rng.integers(2, 7))}.get(op, 2)
        points = rng.integers(1, rng.choice([2, 5]) if op == trees.VOTE else 2, arity).tolist()
        written = [trees.make(op, arity, int(rng.integers(sum(points)) + 1) * (op == trees.VOTE))]
        for each in points:
            head, *rest = nodes(depth - 1)
            written += trees.with_points(head, each), *rest
        return written

    tree = np.array(nodes(3))
    trees.settle(tree, len(tree))
    return tree


@pytest.mark.parametrize("n_rows", [5, 700, 9000])
def test_the_machine_counts_what_the_rule_predicts(n_rows):
    rng = np.random.default_rng(n_rows)
    sample, catalogue, packed = prepared(n_rows, rng.choice([1.0, 2.0, 4.0, 8.0], n_rows))
    for _ in range(60):
        tree = random_tree(rng, len(catalogue))
        flags = Rule(decode(tree, catalogue)).flags(sample.table)
        assert (packed.flags(tree[None])[0] == flags).all()
        expected = np.bincount(sample.is_positive, sample.class_shares * flags, 2)
        assert packed.rates(tree[None])[0] == pytest.approx(expected)


def test_soft_labels_and_uneven_weights_are_counted_closely():
    rng = np.random.default_rng(0)
    sample, catalogue, hard = prepared(8000)
    chances, weights = (
        rng.beta(1 + 3 * sample.is_positive, 3),
        rng.lognormal(size=len(sample.weights)),
    )
    packed, tree = (
        PackedRows(catalogue, hard.codes, chances, weights),
        random_tree(rng, len(catalogue)),
    )
    flags = packed.flags(tree[None])[0]
    expected = [np.average(flags, weights=weights * share) for share in (1 - chances, chances)]
    assert packed.rates(tree[None])[0] == pytest.approx(expected, abs=0.01)


def test_the_scan_finds_each_aims_best_single_test():
    _, catalogue, packed = prepared(600)
    space = space_of(catalogue, 1)
    aims, island = space.aims, Island(space, packed, 0, 0)
    island.breed(6000)
    every = np.array([[trees.make(trees.TEST, 0, test)] for test in range(2, len(catalogue))])
    assert island.archive.losses[1] == pytest.approx(
        losses_of(aims, packed.rates(every)).min(axis=1) + NODE_COST * aims[:, SCALE]
    )


@pytest.mark.parametrize("most", [2, 7, 60])
def test_bred_trees_are_well_formed_and_archived_at_their_true_loss(most):
    _, catalogue, packed = prepared(600)
    space = space_of(catalogue, most)
    aims, island = space.aims, Island(space, packed, 1, 0)
    island.breed(15_000)
    for size, aim in np.argwhere(np.isfinite(island.archive.losses)):
        tree = island.archive.trees[size, aim]
        settled = tree.copy()
        assert trees.settle(settled, trees.length_of(tree[0])) <= 4
        assert (settled == tree).all()
        assert count_tests(decode(tree, catalogue)) <= size
        loss = losses_of(aims, packed.rates(tree[None]))[aim, 0]
        assert island.archive.losses[size, aim] == pytest.approx(
            loss + aims[aim, SCALE] * space.prices.of(tree[None])[0]
        )


@pytest.mark.parametrize(
    ("text", "n_nodes", "n_points", "n_reversals"),
    [
        ("age < 30 AND amount >= 900", 3, 0, 0),
        ("30 <= age < 50", 3, 0, 1),
        ("is_new = TRUE AND age < 30 OR is_new = FALSE AND amount >= 900", 7, 0, 1),
        ("(IF is_new = TRUE THEN age < 30 ELSE amount >= 900)", 4, 0, 1),
        ("AT LEAST 3 POINTS OF (age < 30: 2, age < 50: 1, amount >= 900: 2)", 4, 2, 0),
        ("AT LEAST 2 OF (age < 30, amount >= 900, age < 30 AND is_new = TRUE)", np.inf, 0, 0),
        ("age < 30 AND AT LEAST 2 OF (age < 30, amount >= 900, is_new = TRUE)", 6, 0, 0),
        ("age < 30 AND amount >= 900 AND is_new = TRUE AND country = 'NA'", np.inf, 0, 0),
        ("age < 30 AND opened >= DATE '2024-01-01'", np.inf, 0, 0),
    ],
)
def test_a_trees_price_counts_its_nodes_points_and_turns(text, n_nodes, n_points, n_reversals):
    sample, catalogue, packed = prepared(700)
    prices = space_of(catalogue, 16, max_columns=3).prices
    prices = prices._replace(budget=prices.budget.with_cost(7))
    tree = encode(Rule.parse(text).condition, catalogue, sample.table, packed.codes)
    expected = NODE_COST * n_nodes + POINT_COST * n_points + 0.01 * n_reversals
    assert prices.of(tree[None])[0] == pytest.approx(expected)


def test_a_rare_threshold_gives_way_to_a_common_one_beside_it():
    X, y = payments(2000)
    sample = Sample.of(labelled_rows(X, y), as_table(X), y == "fraud")
    catalogue = Catalogue(bin_sample(sample, 64)[0], 4)
    forest = np.array([[trees.make(trees.TEST, 0, t)] for t in (40, 40, 42, 43, 90)])
    changed = with_common_tests(forest, common_tests(forest, catalogue))
    assert trees.argument_of(changed).ravel().tolist() == [40, 40, 40, 43, 90]


def test_many_rows_with_the_same_bins_are_merged_and_counted_alike():
    rng = np.random.default_rng(0)
    X, y = rng.integers(5, size=(20_000, 3)), rng.random(20_000) < 0.3
    sample = Sample.of(labelled_rows(X, y), as_table(X), y).observations(10**6, rng)
    bins, codes = bin_sample(sample, 16)
    catalogue = Catalogue(bins, 4)
    packed = PackedRows(catalogue, codes, sample.is_positive * 1.0, sample.weights)
    assert packed.rows.n_words < 20_000 / 64 / 5
    for tree in (random_tree(rng, len(catalogue)) for _ in range(20)):
        flags = Rule(decode(tree, catalogue)).flags(sample.table)
        assert (packed.flags(tree[None])[0] == flags).all()
        expected = np.bincount(sample.is_positive, sample.class_shares * flags, 2)
        assert packed.rates(tree[None])[0] == pytest.approx(expected)


def test_pruning_drops_dead_and_thinly_supported_parts():
    sample, catalogue, packed = prepared(700)

    def pruned(text, share):
        tree = encode(Rule.parse(text).condition, catalogue, sample.table, packed.codes)
        return Rule(decode(pruning.pruned(tree[None], packed, share)[0], catalogue))

    thin = "is_new = TRUE OR (country = 'NO' AND postcode = '90210' AND age IS MISSING)"
    assert pruned("country = 'NO' AND country != 'DE'", 0) == Rule.parse("country = 'NO'")
    assert pruned(thin, 0).n_tests > 1
    assert pruned(thin, 0.05) == Rule.parse("is_new = TRUE")


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.00196, 0.00213, 0.002),
        (3, 4, 4),
        (16777216, 16777217, 16777217),
        (0.97e12, 1.2e12, 1e12),
        (-0.4, 0.3, 0),
        (float(np.float32(1.8)), float(np.float32(1.9)), 1.85),
    ],
)
def test_a_threshold_is_the_shortest_decimal_in_its_gap(low, high, expected):
    assert roundest(np.array([low], float), np.array([high], float)).tolist() == [expected]


@settings(max_examples=300)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True)
)
def test_a_threshold_always_parts_its_two_values(pair):
    low, high = np.sort(pair)[:, None]
    assert low < roundest(low, high) <= high
