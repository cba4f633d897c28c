"""Points are (false positives, false negatives), both minimised."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy.spatial import ConvexHull

from evohull.search.selection import REDUNDANT, rank
from evohull.search.survival import HullSurvival

clouds = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=30)
fronts = st.lists(st.integers(0, 999), min_size=6, max_size=24, unique=True).map(
    lambda values: list(zip(sorted(values[::2]), sorted(values[1::2])[::-1], strict=False))
)


def levels(points, sort="hull-no-redundancy"):
    members, found, _ = rank(points, sort=sort)
    return found[np.argsort(members)].tolist()


def kept(points, count, **parts):
    return sorted(rank(points, count, **parts)[0].tolist())


def test_a_point_on_an_edge_falls_to_the_next_level():
    assert levels([(0, 8), (2, 4), (1, 6), (8, 0)]) == [0, 0, 1, 0]


def test_of_points_tied_on_one_objective_the_better_leads():
    assert levels([(0, 5), (0, 3), (4, 0), (6, 0)]) == [1, 0, 0, 1]


def test_points_under_the_diagonal_are_peeled_too():
    assert levels([(9, 9), (8, 8), (7, 7), (9, 7)]) == [2, 1, 0, 1]


def test_copies_rank_last_without_redundancy_and_the_newest_stays():
    points = [(1, 1), (5, 5), (1, 1), (1, 1)]
    assert levels(points) == [REDUNDANT, 1, REDUNDANT, 0]
    assert levels(points, "hull") == [0, 1, 0, 0]
    assert kept(points, 2) == [1, 3]


def test_spare_room_goes_to_random_copies():
    points = [(1, 1)] * 4
    assert {tuple(kept(points, 2, seed=seed)) for seed in range(30)} == {(0, 3), (1, 3), (2, 3)}


def test_delta_area_is_the_triangle_and_infinite_at_the_ends():
    assert rank([(0, 10), (2, 4), (4, 2), (10, 0)])[2].tolist() == [np.inf, 4, 4, np.inf]


def test_neighbours_are_valued_again_after_each_removal():
    # The areas are 9.5, 6 and 76.5. Once (11, 10) goes, its close neighbour is worth 250.
    points = [(0, 40), (10, 11), (11, 10), (30, 3), (60, 0)]
    assert rank(points)[2][1:4].tolist() == [9.5, 6, 76.5]
    assert kept(points, 3) == [0, 1, 4]


def test_figure_3_only_hull_sorting_drops_the_point_in_the_dent():
    dent, crowded = 3, 1
    points = [(0, 60), (2, 52), (5, 44), (30, 30), (45, 5), (90, 0)]
    assert dent not in kept(points, 5)
    for indicator in ("crowding", "hypervolume"):
        survivors = kept(points, 5, sort="pareto", indicator=indicator, reference=(150, 150))
        assert dent in survivors
        assert crowded not in survivors


@given(clouds)
def test_hull_levels_are_scipys_hulls_peeled_in_turn(points):
    found = np.array(levels(points, "hull"))
    left = np.array(points)
    for level in range(found.max() + 1):
        far = [(10**6, left[:, 1].min()), (left[:, 0].min(), 10**6), (10**6, 10**6)]
        corners = {tuple(left[i]) for i in ConvexHull([*left, *far]).vertices if i < len(left)}
        assert {points[i] for i in np.flatnonzero(found == level)} == corners
        left = np.array(points)[found > level]


@given(clouds)
def test_pareto_levels_are_moocores(points):
    expected = moocore.pareto_rank(np.array(points, dtype=float))
    assert levels(points, "pareto") == (expected - expected.min()).tolist()


@given(fronts)
def test_hypervolume_contributions_are_moocores(points):
    worth = rank(points, sort="pareto", indicator="hypervolume", reference=(1100, 1100))[2]
    assert worth == pytest.approx(
        moocore.hv_contributions(np.array(points, dtype=float), [1100, 1100])
    )


@given(fronts)
def test_crowding_distance_is_the_normalised_gap_between_neighbours(points):
    scaled = np.array(points) / np.ptp(points, axis=0)
    gaps = np.abs(scaled[2:] - scaled[:-2]).sum(axis=1)
    assert rank(points, sort="pareto", indicator="crowding")[2][1:-1] == pytest.approx(gaps)


@given(fronts, st.integers(2, 5))
def test_thinning_matches_removing_the_least_and_recomputing_all(points, count):
    left = list(range(len(points)))
    while len(left) > count:
        worth = moocore.hv_contributions(np.array(points, dtype=float)[left], [1100, 1100])
        left.pop(int(worth.argmin()))
    assert (
        kept(points, count, sort="pareto", indicator="hypervolume", reference=(1100, 1100)) == left
    )


def test_pymoo_finds_the_convex_front_with_hull_survival():
    problem = get_problem("zdt1", n_var=4)
    found = minimize(problem, NSGA2(20, survival=HullSurvival()), ("n_gen", 80), seed=0).F
    assert np.abs(found[:, 1] - (1 - np.sqrt(found[:, 0]))).max() < 0.05
    assert np.ptp(found[:, 0]) > 0.9
