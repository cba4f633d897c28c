import numpy as np
import pytest
from samples import bells, blobs
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from evohull import EnsembleSelector, EvohullError, MOGAECClassifier
from evohull.ensemble import nsga
from evohull.ensemble.level_two import vote

(X, Y), (X_NEW, Y_NEW) = blobs(240), blobs(600, seed=1)


def quick(member="knn", **options):
    return MOGAECClassifier(member, **{"population_size": 20, "n_generations": 8, **options})


@pytest.mark.parametrize("strategy", ["mogaec", "pope-gp"])
@pytest.mark.parametrize("member", ["knn", "mlp", "mixed", KNeighborsClassifier(9)], ids=str)
def test_each_member_and_strategy_learns_raw_tables(member, strategy):
    model = quick(member, strategy=strategy).fit(X, Y)
    assert model.score(X_NEW, Y_NEW) > 0.85
    assert model.n_evaluations_ == 20 + 8 * 20 * (3 if strategy == "mogaec" else 1)
    assert model.predict_proba(X_NEW).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    "member", ["knn", "mixed", DecisionTreeClassifier(max_features=1)], ids=str
)
def test_one_model_for_a_seed_whatever_the_threads(member):
    one, two = (quick(member, n_jobs=n, n_generations=3).fit(X, Y) for n in (1, 2))
    assert (one.predict_proba(X_NEW) == two.predict_proba(X_NEW)).all()


@pytest.mark.parametrize("member", ["knn", "mlp", DecisionTreeClassifier()], ids=str)
def test_copies_of_a_row_do_not_leak_into_fitness(member):
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(150), 5)
    model = quick(member, n_generations=0).fit(
        rng.normal(size=(150, 3))[rows], rng.integers(2, size=150)[rows]
    )
    assert model.history_["accuracy"][0] < 0.6


@pytest.mark.parametrize("member", ["knn", "mlp", GaussianNB()], ids=str)
def test_a_class_of_two_rows_or_one(member):
    y = Y.copy()
    y[:3] = "owl", "owl", "elk"
    assert quick(member, n_generations=2).fit(X, y).predict_proba(X).shape == (240, 5)


@pytest.mark.parametrize("member", ["knn", "mlp"])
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
    history = quick().fit(*bells(300, prevalence=0.15)).history_
    assert history["class_accuracy"].shape == (9, 2)
    assert history["class_quota"][0, 1] > 0.7  # the rare class is the hard one
    assert history["class_share"].sum(axis=1) == pytest.approx(1)
    assert ((history["entropy"] > 0) & (history["entropy"] < 1)).all()


def test_without_validation_rows_the_last_generation_is_used():
    assert quick(validation_share=0, n_generations=7).fit(X, Y).best_generation_ == 7


def test_a_time_limit_ends_an_endless_search():
    assert quick(n_generations=10**9, max_time=0.3).fit(X, Y).members_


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
