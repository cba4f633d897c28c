import numpy as np
import pytest
from samples import bells, blobs
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from evohull import DataWarning, EnsembleSelector, EvohullError, MOGAECClassifier
from evohull.ensemble import nsga
from evohull.ensemble.ballots import vote
from evohull.ensemble.fitter import KINDS
from evohull.ensemble.members import TreeMember

(X, Y), (X_NEW, Y_NEW) = blobs(240), blobs(600, seed=1)


def quick(member="auto", **options):
    return MOGAECClassifier(member, **{"population_size": 12, "n_generations": 4, **options})


@pytest.mark.parametrize("strategy", ["mogaec", "pope-gp"])
@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize("member", [*KINDS, KNeighborsClassifier(9)], ids=str)
def test_each_member_and_search_learns_raw_tables(member, as_published, strategy):
    model = quick(member, strategy=strategy, as_published=as_published, validation_share=0).fit(
        X, Y
    )
    assert model.score(X_NEW, Y_NEW) > 0.83
    n_broods = 3 if as_published and strategy == "mogaec" else 1
    assert model.n_evaluations_ == 12 + 4 * 12 * n_broods
    assert model.predict_proba(X_NEW).sum(axis=1) == pytest.approx(1)


def test_as_published_has_none_of_our_additions():
    model = quick(as_published=True, n_generations=30).fit(X, Y)
    assert len(model.history_["entropy"]) == 31
    assert "nearest" in repr(model.members_[0])
    assert [part.weight for part in model.encoder_.parts] == [1, 1, 1]
    assert all(np.diff([point.accuracy for point in model.front_]) > 0)
    votes = model.predict_proba(X_NEW) * len(model.members_)
    assert votes == pytest.approx(votes.round(), abs=0.01)


def test_the_default_takes_the_kind_of_member_that_suits_the_data():
    x = np.random.default_rng(0).normal(size=(600, 6))
    slanted, boxed = x.sum(axis=1) > 0, (abs(x[:, 0]) < 0.3) | (abs(x[:, 1] - 1) < 0.15)
    shares = [
        np.mean(
            [isinstance(m, TreeMember) for m in MOGAECClassifier(max_members=7).fit(x, y).members_]
        )
        for y in (slanted, boxed)
    ]
    assert shares[0] < 0.2 < 0.8 < shares[1]


@pytest.mark.parametrize("max_members", [1, 19])
def test_probabilities_are_calibrated_on_new_rows(max_members):
    model, (x, y) = MOGAECClassifier().fit(*bells(4000)), bells(20_000, seed=1)
    chances = model.choose(max_members=max_members).predict_proba(x)[:, 1]
    for band in (chances < 0.3, chances > 0.5):
        assert y[band].mean() == pytest.approx(chances[band].mean(), abs=0.05)


@pytest.mark.parametrize("member", ["tree", "mlp", GaussianNB()], ids=str)
def test_weights_move_the_boundary_and_their_unit_changes_nothing(member):
    x, y = bells(400, prevalence=0.15)
    plain, weighted, scaled = (quick(member).fit(x, y, w) for w in (None, 1 + 9 * y, 100 + 900 * y))
    assert weighted.predict(x).mean() > plain.predict(x).mean() + 0.08
    assert (weighted.predict_proba(x) == scaled.predict_proba(x)).all()


@pytest.mark.parametrize("member", ["auto", "knn"])
def test_noise_in_many_columns_gives_no_confidence(member):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(400, 500)), rng.integers(2, size=200)
    assert (
        quick(member, n_generations=1).fit(x[:200], y).predict_proba(x[200:]).max(axis=1).mean()
        < 0.6
    )


def test_a_few_heavy_rows_among_many_are_scored():
    x = np.random.default_rng(0).normal(size=(30_000, 2))
    y, is_heavy = x[:, 0] > 0, np.arange(len(x)) < 20
    model = quick("tree", n_generations=0).fit(x, y ^ is_heavy, np.where(is_heavy, 1500, 1))
    assert model.front_[-1].accuracy < 0.7


def test_counts_that_are_surely_weights_are_called_out():
    with pytest.warns(DataWarning, match="give them as sample_weight"):
        quick(n_generations=0).fit(X, Y, counts=np.full(len(Y), 2))


@pytest.mark.filterwarnings("error")
def test_a_table_of_counts_is_as_its_observations():
    x, y = {"a": [0, 0, 0, 0, 1, 1, 1, 1], "b": [0, 0, 1, 1] * 2}, np.tile([0, 1], 4)
    model = quick().fit(x, y, counts=10**7 * np.array([9, 1, 2, 8, 2, 8, 9, 1]))
    assert model.predict(x).tolist() == [0, 0, 1, 1, 1, 1, 0, 0]
    assert model.front_[-1].accuracy == pytest.approx(0.85, abs=0.03)


@pytest.mark.parametrize("member", ["knn", "tree"])
def test_no_member_is_scored_on_a_group_that_it_learnt_from(member):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(100), 6)
    x, y = rng.normal(size=(100, 3))[groups] + rng.normal(0, 0.01, (600, 3)), groups % 2
    leaky, sound = (quick(member).fit(x, y, groups=g).front_[-1].accuracy for g in (None, groups))
    assert sound < 0.72 < 0.9 < leaky


@pytest.mark.parametrize(
    "member", ["auto", "mixed", DecisionTreeClassifier(max_features=1)], ids=str
)
def test_one_model_for_a_seed_whatever_the_threads(member):
    one, two = (quick(member, n_jobs=n, n_generations=3).fit(X, Y) for n in (1, 2))
    assert (one.predict_proba(X_NEW) == two.predict_proba(X_NEW)).all()


@pytest.mark.parametrize("member", ["knn", "mlp", "tree"], ids=str)
def test_copies_of_a_row_do_not_leak_into_fitness(member):
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(150), 5)
    model = quick(member, n_generations=0).fit(
        rng.normal(size=(150, 3))[rows], rng.integers(2, size=150)[rows]
    )
    assert model.history_["accuracy"][0] < 0.6


@pytest.mark.parametrize("member", ["knn", "auto", GaussianNB()], ids=str)
def test_a_class_of_two_rows_or_one(member):
    y = Y.copy()
    y[:3] = "owl", "owl", "elk"
    assert quick(member, n_generations=2).fit(X, y).predict_proba(X).shape == (240, 5)


@pytest.mark.parametrize("member", ["knn", "mlp", "tree"])
def test_rows_that_repeat_by_nature_can_be_learnt_from(member):
    rng = np.random.default_rng(0)
    flags = rng.random((1000, 2)) < 0.5
    model = quick(member).fit(flags, flags[:, 0] ^ flags[:, 1] ^ (rng.random(1000) < 0.2))
    assert (model.predict(flags) == flags[:, 0] ^ flags[:, 1]).all()
    assert model.front_[-1].accuracy == pytest.approx(0.8, abs=0.05)


def test_the_front_offers_smaller_ensembles_and_keeps_no_spare_members():
    model = quick(population_size=40).fit(X, Y)
    assert 5 < len(model.members_) <= 19
    assert all(np.diff([(p.size, p.steady_accuracy) for p in model.front_], axis=0).ravel() > 0)
    small = model.choose(max_members=3)
    assert len(small.members_) <= 3 < len(model.members_)
    assert {place for point in small.front_ for place in point.members} == set(
        range(len(small.pool_))
    )
    assert small.score(X_NEW, Y_NEW) > 0.8


def test_the_history_follows_the_errors():
    history = quick(n_generations=8, validation_share=0).fit(*bells(300, prevalence=0.15)).history_
    assert history["class_accuracy"].shape == (9, 2)
    assert history["class_quota"][0, 1] > 0.7  # the rare class is the hard one
    assert history["class_share"].sum(axis=1) == pytest.approx(1)
    assert ((history["entropy"] > 0) & (history["entropy"] < 1)).all()


def test_the_search_ends_when_validation_stops_improving():
    assert len(quick(n_generations=1000).fit(X, Y).history_["entropy"]) < 20
    endless = quick("tree", n_generations=25, validation_share=0).fit(X, Y)
    assert len(endless.history_["entropy"]) == 26
    assert 0 < endless.best_generation_ <= 25


def test_a_time_limit_ends_an_endless_search():
    assert quick(n_generations=10**9, validation_share=0, max_time=0.3).fit(X, Y).members_


def test_ties_in_objectives_go_to_lower_total_error_then_lower_deviation():
    breaks = [np.array([0.3, 0.2, 0.2, 0.2]), np.array([0.0, 0.5, 0.1, 0.4])]
    assert nsga.survivors(np.ones((4, 2)), 1, breaks).tolist() == [2]


def test_a_tied_vote_goes_to_the_best_member_but_never_beats_a_majority():
    assert vote(list(np.array([[2, 2], [0, 0], [0, 0], [2, 1]])), 3).argmax(axis=1).tolist() == [
        2,
        0,
    ]


@pytest.mark.parametrize("form", ["forest", "its trees", "bagging", "list"])
def test_the_selector_cuts_down_fitted_classifiers(form):
    x, x_valid, x_new = (part[["a", "b"]].to_numpy() for part in (X, X_NEW[:300], X_NEW[300:]))
    forest = RandomForestClassifier(40, random_state=0).fit(x, Y)
    given = {
        "forest": forest,
        "its trees": forest.estimators_,
        "bagging": BaggingClassifier(n_estimators=40, bootstrap_features=True, random_state=0).fit(
            x, Y
        ),
        "list": [KNeighborsClassifier(k).fit(x, Y) for k in range(1, 20)],
    }[form]
    model = clone(EnsembleSelector(given, max_members=7, n_generations=20)).fit(
        x_valid, Y_NEW[:300]
    )
    assert len(model.members_) <= 7
    assert model.score(x_new, Y_NEW[300:]) > forest.score(x_new, Y_NEW[300:]) - 0.04
    assert len(model.choose(max_members=1).members_) == 1


def test_the_selector_refuses_classifiers_of_other_labels():
    x, y = bells(50)
    with pytest.raises(EvohullError, match="answers with"):
        EnsembleSelector([GaussianNB().fit(x, y + 5)]).fit(x, y)
