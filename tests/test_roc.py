import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_auc_score

from evohull import EvohullError
from evohull.roc.choice import Goal, best_mix, best_point, mixed
from evohull.roc.guarantee import guaranteed_point
from evohull.roc.hull import curve_area, hull_area
from evohull.roc.optimism import Apparent, corrected, fit_optimism
from evohull.roc.outcomes import Outcomes
from evohull.roc.rates import Rates, Source, wilson_interval
from evohull.roc.scores import curve

ORIGIN = Rates(0, 0, 0.1, 900, 100, Source.CALIBRATION)
POINTS = [
    ORIGIN.at(*point)
    for point in [(0, 0), (1, 1), (0.01, 0.4), (0.04, 0.5), (0.1, 0.8), (0.4, 0.95)]
]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 7)), min_size=1, max_size=30))
def test_the_hull_area_is_scipys(counts):
    points = np.array(counts) / [12, 7]
    assert hull_area(*points.T) == pytest.approx(
        ConvexHull([*points, (0, 0), (1, 1), (1, 0)]).volume
    )


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30))
def test_a_scores_curve_has_scikit_learns_area(rows):
    scores, y = np.array([*rows, (2, True), (3, False)], dtype=float).T
    assert curve_area(*curve(scores, y == 1)[1].T) == pytest.approx(roc_auc_score(y, scores))


@given(st.integers(0, 40))
def test_the_interval_is_scipys(hits):
    expected = binomtest(hits, 40).proportion_ci(method="wilson")
    assert wilson_interval(hits / 40, 40) == pytest.approx(tuple(expected), abs=1e-9)


def test_uneven_weights_count_as_fewer_rows():
    outcomes = Outcomes(np.array([True, True, False]), Source.HELD_OUT, np.array([3.0, 1, 1]))
    rates = outcomes.rates(*outcomes.shares(np.array([True, False, False])))
    assert (rates.tpr, rates.positives) == (0.75, 1.6)


def test_the_effective_size_under_groups_lies_between_the_groups_and_the_rows():
    groups, rng = np.repeat(np.arange(400), 10), np.random.default_rng(0)
    outcomes = Outcomes(groups % 2 == 0, Source.HELD_OUT, groups=groups)
    alike, apart = (rng.random(400) < 0.3)[groups], rng.random(4000) < 0.3
    assert outcomes.rates_of(alike).positives == pytest.approx(200)
    assert outcomes.rates_of(np.zeros(4000, bool)).positives == pytest.approx(200)
    assert 1400 < outcomes.rates_of(apart).positives <= 2000


@pytest.mark.parametrize(
    ("goal", "place"),
    [
        (Goal(max_fpr=0.05), 3),
        (Goal(min_recall=0.6), 4),
        (Goal(min_precision=0.8), 2),
        (Goal(min_precision=0.8, prevalence=0.5), 4),
        (Goal(max_alert_rate=0.09), 3),
        (Goal(cost_fn=1), 2),
        (Goal(cost_fn=20), 5),
        (Goal(cost_fn=1, prevalence=0.001), 0),
        (Goal(cost_fn=20, max_fpr=0.2), 4),
    ],
)
def test_choices_worked_by_hand(goal, place):
    assert best_point(POINTS, goal) == place


def test_a_budget_out_of_reach_names_the_nearest():
    with pytest.raises(EvohullError, match=r"nearest that can be met is max_fpr=0\.01 "):
        best_point(POINTS, Goal(max_fpr=0.001))


@pytest.mark.parametrize("bad", [{}, {"max_fpr": 5}, {"cost_fn": -1}, {"max_fpr": float("nan")}])
def test_senseless_goals_are_refused(bad):
    with pytest.raises(EvohullError):
        Goal(**bad)


@pytest.mark.parametrize(
    ("budget", "attribute"),
    [
        ({"max_fpr": 0.05}, "fpr"),
        ({"max_fpr": 0.005}, "fpr"),
        ({"min_recall": 0.9}, "tpr"),
        ({"min_precision": 0.6}, "precision"),
    ],
)
def test_a_mix_spends_the_budget(budget, attribute):
    first, second, share = best_mix(POINTS, Goal(**budget))
    reached = getattr(mixed(POINTS[first], POINTS[second], share), attribute)
    assert reached == pytest.approx(*budget.values(), abs=1e-4)
    assert 3 not in (first, second)  # which lies under the hull


@pytest.mark.parametrize(
    "goal", [Goal(max_fpr=0.05), Goal(min_recall=0.8), Goal(min_precision=0.5, prevalence=0.2)]
)
def test_the_guarantee_holds_where_choosing_by_observed_rates_does_not(goal):
    """Forty independent classifiers crowd each side of the budget: the worst case for choosing."""
    rng = np.random.default_rng(0)
    fpr = np.r_[np.linspace(0.01, 0.07, 20), np.linspace(0.12, 0.4, 20)]
    truth = [ORIGIN.at(x, norm.cdf(norm.ppf(x) + 1.8)) for x in (*fpr, 0.002, 0.9)]
    kept = naive = 0
    for _ in range(500):
        seen = [
            ORIGIN.at(rng.binomial(900, t.fpr) / 900, rng.binomial(100, t.tpr) / 100) for t in truth
        ]
        naive += not goal.shortfall(truth[best_point(seen, goal)])
        kept += not goal.shortfall(truth[guaranteed_point(seen, goal, 0.95)])
    assert kept >= 475 > naive


def test_the_rows_said_to_be_needed_suffice():
    few = [Rates(0, 0.5, 0.5, 20, 20, Source.CALIBRATION)]
    with pytest.raises(EvohullError, match=r"about (\d+) more") as refusal:
        guaranteed_point(few, Goal(max_fpr=0.05), 0.95)
    n = 20 + int(str(refusal.value).split("about ")[1].split()[0]) / 2
    assert 58 < n < 64  # 0.95 ** 59 is the first power below 0.05
    assert (
        guaranteed_point([Rates(0, 0.5, 0.5, n, n, Source.CALIBRATION)], Goal(max_fpr=0.05), 0.95)
        == 0
    )


def test_optimism_is_recovered_from_held_out_rates():
    fpr = np.linspace(0.02, 0.6, 30)
    seen = Apparent(np.c_[fpr, norm.cdf(norm.ppf(fpr) + 2)], np.ones(30), np.zeros((30, 2)))
    held_out = norm.cdf(norm.ppf(seen.rates) + np.array([0.4, -0.6]))
    shares = fit_optimism(seen, held_out, np.ones((30, 2)))
    assert shares == pytest.approx([0.2, 0.3], abs=1e-3)
    assert corrected(seen, shares) == pytest.approx(held_out, abs=1e-3)
