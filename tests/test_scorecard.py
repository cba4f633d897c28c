"""ScorecardClassifier, from Python and from the command line."""

import copy
import io
import json
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import bells, payments, rates
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from evohull import Card, EvohullError, HullClassifier, Rule, ScorecardClassifier, load

GRADES = ["AA", "A", "B", "C", "D"]
PLANTED = Card.parse("""
debt   < 20: 0 | 20 to < 60: +2 | >= 60: +5 | missing: +3
grade  'D': +3 | other: 0
owner  'no': +1 | other: 0
age < 30 AND is_new = TRUE: +4
""")


def loans(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(100, size=n_rows)),
            "grade": rng.choice(GRADES, n_rows),
            "owner": rng.choice(["yes", "no"], n_rows),
            "age": rng.integers(18, 60, n_rows),
            "is_new": rng.random(n_rows) < 0.5,
            "noise": rng.normal(size=n_rows).round(3),
        }
    )
    return X, np.where(rng.random(n_rows) < expit(0.6 * PLANTED.points(X) - 4), "bad", "good")


X, Y = loans(12_000)
X_NEW, Y_NEW = loans(40_000, 1)


@pytest.fixture(scope="module")
def model():
    return ScorecardClassifier(teacher=None).fit(X, Y)


def test_a_planted_card_is_recovered_in_few_tests_and_small_points(model):
    card = model.card_
    assert np.corrcoef(card.points(X_NEW), PLANTED.points(X_NEW))[0, 1] > 0.98
    assert card.n_tests <= 12
    assert "noise" not in card.columns
    assert card.to_frame().points.abs().max() <= 20
    assert all(min(band.points for band in bands) == 0 for bands in card.layout.bands.values())
    assert Card.parse(str(card)) == card


def test_every_cut_off_is_a_rule_of_the_card_and_looser_ones_unflag_nothing(model):
    points = model.card_.points(X_NEW)
    for name, budgets in (("max_fpr", (0.01, 0.05, 0.1, 0.4)), ("cost_fn", (1, 2, 4, 8))):
        rules = [model.choose(**{name: budget}) for budget in budgets]
        for rule in rules:
            assert rule.n_tests == model.card_.n_tests
            assert (Rule.parse(str(rule)).flags(X_NEW) == (points >= rule.condition.k)).all()
            assert rates(rule, X_NEW, Y_NEW) == pytest.approx((rule.fpr, rule.tpr), abs=0.03)
        assert all((a.flags(X_NEW) <= b.flags(X_NEW)).all() for a, b in pairwise(rules))
    with pytest.raises(EvohullError, match="For a smaller card"):
        model.choose(max_fpr=0.05, max_tests=2)


def test_probabilities_are_the_risk_table_which_holds_on_new_rows(model):
    table = copy.copy(model).record_held_out(X_NEW, Y_NEW).card_.risk_frame().set_index("points")
    points, risks = model.card_.points(X), model.predict_proba(X)[:, 0]
    assert risks == pytest.approx(table.risk[points])
    assert table.share.to_dict() == pytest.approx(
        pd.Series(points).value_counts(normalize=True).to_dict()
    )
    is_covered = table.held_out_risk.between(table.low, table.high)
    assert table.share[is_covered].sum() > 0.85
    assert (model.card_.risk(X[list(model.card_.columns)]) == risks).all()


def test_risk_and_credit_scores_agree_in_every_form(model):
    card, rows = model.card_, X_NEW[:300]
    scaled = card.scaled(600, 50, 20)
    odds = 1 / card.risk(rows) - 1
    assert scaled.points(rows) == pytest.approx(600 + 20 * np.log2(odds / 50), abs=0.7)
    for each, value, expected in (
        (card, "risk", card.risk(rows)),
        (scaled, "points", scaled.points(rows)),
    ):
        module = {}
        exec(each.to_python(value=value), module)
        assert list(map(module["score"], rows.to_dict("records"))) == pytest.approx(expected)
        found = duckdb.sql(f"SELECT {each.to_sql(value=value)} FROM rows").fetchall()
        assert [float(number) for (number,) in found] == pytest.approx(expected)
    with pytest.raises(EvohullError, match="scaled cannot be read back"):
        Card.parse(str(scaled))


def test_the_file_holds_the_card_once_and_refuses_an_edit(model, tmp_path):
    model = copy.copy(model).calibrate(X_NEW, Y_NEW)
    model.save(path := tmp_path / "m.json")
    loaded, stored = load(path), json.loads(path.read_text())
    assert str(loaded.card_) == str(model.card_)
    assert [(r, r.evidence) for r in loaded.menu_.rules] == [
        (r, r.evidence) for r in model.menu_.rules
    ]
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    assert loaded.choose(max_fpr=0.05, confidence=0.95).fpr < 0.05
    assert json.dumps(stored["model"]).count("is_new = TRUE") == str(model.card_).count(
        "is_new = TRUE"
    )
    stored["model"]["terms"][0][1] += 1
    path.write_text(json.dumps(stored))
    with pytest.raises(EvohullError, match="was edited"):
        load(path)


@pytest.mark.parametrize("teacher", ["auto", None])
def test_pure_noise_gives_a_near_empty_card_at_chance(teacher):
    sizes = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        model = ScorecardClassifier(teacher=teacher).fit(
            rng.normal(size=(400, 8)), rng.random(400) < 0.3
        )
        sizes.append(model.card_.n_tests)
        assert max(rule.tpr - rule.fpr for rule in model.menu_.rules) < 0.15
    assert np.median(sizes) == 0


def test_sets_of_many_noisy_categories_do_not_inflate_the_estimates():
    def draw(n_rows, seed):
        X, y = bells(n_rows, seed, n_columns=1)
        shops = np.random.default_rng(seed + 99).integers(60, size=(3, n_rows))
        return {
            "x": X[:, 0],
            **{f"c{n}": np.char.add("s", shops[n].astype(str)) for n in range(3)},
        }, y

    gaps = []
    for seed in range(4):
        rule = ScorecardClassifier(teacher=None).fit(*draw(800, seed)).choose(cost_fn=2.3)
        fpr, tpr = rates(rule, *draw(10_000, 9))
        gaps.append((rule.tpr - rule.fpr) - (tpr - fpr))
    assert -0.1 < np.mean(gaps) < 0.04


def test_teaching_beats_the_rows_alone_on_small_noisy_data():
    X_new, y_new = bells(5000, 9, n_columns=8)
    areas = [
        [
            roc_auc_score(
                y_new,
                ScorecardClassifier(teacher=teacher).fit(*bells(200, seed, 8)).card_.points(X_new),
            )
            for teacher in ("auto", None)
        ]
        for seed in range(3)
    ]
    taught, direct = np.mean(areas, axis=0)
    assert taught > direct + 0.01


def test_one_column_that_separates_the_classes_does_not_round_the_others_away():
    X, y = bells(3000)
    X[:, 0] = y * (np.arange(3000) % 2)
    card = ScorecardClassifier(teacher=None).fit(X, y).card_
    assert len(card.columns) == 4


@pytest.mark.parametrize("limits", [{"max_tests": 3}, {"max_columns": 2}, {"max_points": 2}])
def test_limits_hold(limits):
    card = ScorecardClassifier(**limits).fit(X[:1500], Y[:1500]).card_
    found = {
        "max_tests": card.n_tests,
        "max_columns": len(card.columns),
        "max_points": card.to_frame().points.abs().max(),
    }
    assert all(0 < found[name] <= most for name, most in limits.items())
    assert roc_auc_score(Y_NEW == "bad", card.points(X_NEW)) > 0.72


def test_a_column_of_one_point_gets_its_best_split():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1))
    y = rng.logistic(size=600) < 2 * x[:, 0] - 1
    one_point, one_test = (
        roc_auc_score(y, ScorecardClassifier(**limit).fit(x, y).card_.points(x))
        for limit in ({"max_points": 1}, {"max_tests": 1})
    )
    assert one_point > one_test - 0.02


def test_each_band_and_combination_has_the_minimum_support():
    rows, weights = X[:3000], np.random.default_rng(0).lognormal(size=3000)
    layout = ScorecardClassifier(min_support=600).fit(rows, Y[:3000], weights).card_.layout
    parts = [band.condition for band in layout.bands["debt"][:-1]] + [
        part for part, _ in layout.others
    ]
    assert min(Rule(part).flags(rows).sum() for part in parts) >= 600


@pytest.mark.parametrize("kind", [ScorecardClassifier, HullClassifier])
@pytest.mark.parametrize("form", ["pandas", "polars", "listed"])
def test_monotone_holds_for_numbers_yes_no_columns_and_ordered_categories(kind, form):
    """The truth has grade D the riskiest, so this order must cost some accuracy."""
    order = ["A", "AA", "D", "unseen", "B", "C"]
    monotone = {"debt": 1, "owner": -1, "is_new": 1, "grade": order if form == "listed" else 1}

    def typed(rows):
        if form == "polars":
            return pl.from_pandas(rows).cast({"grade": pl.Enum(order)})
        return rows.astype({"grade": pd.CategoricalDtype(order, ordered=form == "pandas")})

    model = kind(monotone=monotone, teacher=None).fit(typed(X[:6000]), Y[:6000])
    rules = model.rules_
    assert {name for rule in rules for name in rule.columns} >= set(monotone)
    steps = {
        "debt": range(0, 100, 9),
        "owner": ["yes", "no"],
        "is_new": [False, True],
        "grade": order,
    }
    for name, values in steps.items():
        tables = [X[:300].assign(**{name: value}) for value in values]
        for score in (
            lambda rows: model.predict_proba(typed(rows))[:, 0],
            *(r.flags for r in rules[::4]),
        ):
            assert (np.diff(np.array(list(map(score, tables)), float), axis=0) >= -1e-12).all()


@pytest.mark.parametrize(
    ("monotone", "complaint"),
    [
        ({"grade": 1}, "has no order"),
        ({"grade": ["A", "B"]}, "lacks"),
        ({"debt": [1, 2]}, "of its own"),
    ],
)
def test_a_category_needs_a_whole_order_to_be_monotone(monotone, complaint):
    with pytest.raises(EvohullError, match=complaint):
        ScorecardClassifier(monotone=monotone).fit(X[:200], Y[:200])


def test_points_change_direction_only_on_clear_evidence():
    def turns(X, y):
        bands = ScorecardClassifier().fit(X, y).card_.layout.bands
        steps = [np.diff([band.points for band in own[:-1]]) for own in bands.values()]
        return sum(step.min() < 0 < step.max() for step in steps)

    assert sum(turns(*bells(400, seed)) for seed in range(3)) == 0
    x = np.random.default_rng(0).normal(size=(1000, 2))
    assert turns(x, np.random.default_rng(1).random(1000) < expit(2 * x[:, 0] ** 2 - 3)) == 1


def test_a_fitted_teacher_is_turned_into_a_card_and_threads_change_nothing():
    X, y = bells(400)
    teacher = LogisticRegression().fit(X, X[:, 2] > 0.5)
    one, two = (
        ScorecardClassifier(teacher=teacher, n_jobs=n).fit(X, X[:, 2] + y > 1) for n in (1, 2)
    )
    assert str(one.card_) == str(two.card_)
    assert (one.taught_, one.card_.columns[0]) == (True, "x2")


def test_groups_times_and_a_time_limit_leave_a_card():
    rows, places = X[:3000], np.arange(3000)
    model = ScorecardClassifier(max_time=1e-3).fit(rows, Y[:3000], groups=places // 3, times=places)
    assert 0 < model.card_.n_tests < 6


def test_an_edited_card_is_measured_as_it_is(tmp_path):
    model = ScorecardClassifier(card=PLANTED).fit(X, Y)
    assert (model.card_.points(X) == PLANTED.points(X)).all()
    assert model.card_.risks.slope == pytest.approx(0.6, abs=0.04)
    assert model.rules_[0].rates.source == "training rows"
    model.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").card_ == model.card_
    with pytest.raises(EvohullError, match="Did you mean 'no'"):
        ScorecardClassifier(card="owner 'No': +5").fit(X, Y)
    with pytest.raises(EvohullError, match="reverse its signs"):
        ScorecardClassifier(card="debt < 50: +5").fit(X, Y)


def test_the_command_line_from_fit_to_reasons(cli):
    X[:4000].assign(outcome=Y[:4000], id=range(4000)).to_csv("a.csv", index=False)
    Path("words.csv").write_text("column,wording\ndebt,=High debt\n")
    fit = ("fit", "a.csv", "--target", "outcome", "-o", "m.json")
    steering = ("--max-columns", 4, "--increasing", "grade=" + ",".join(GRADES), "--no-teacher")
    printed = cli(*fit, "--method", "scorecard", *steering, "--report", "r.html").out
    card = load("m.json").card_
    assert printed.startswith(str(card))
    assert "held-out rows" in str(card)
    assert str(card.scaled(600, 50, 20)) in cli("show", "m.json", "--scale", "600:50:20").out
    options = ("--reasons", 2, "--wording", "words.csv", "--id", "id")
    found = pd.read_csv(io.StringIO(cli("predict", "m.json", "a.csv", "--score", *options).out))
    assert list(found) == ["id", "prediction", "score", "points", "reason_1", "reason_2"]
    assert found.points.tolist() == card.points(X[:4000]).tolist()
    assert "'=High debt" in set(found.reason_1)
    db = duckdb.connect()
    db.read_csv("a.csv").create("data")
    in_sql = db.sql(cli("export", "m.json", "--value", "reasons", *options).out).order("id").df()
    assert in_sql.reason_2.fillna("").tolist() == found.reason_2.fillna("").str.lstrip("'").tolist()
    for options, expected in (((), found.points), (("--value", "risk"), found.score)):
        values = db.sql(f"SELECT {cli('export', 'm.json', *options).out} FROM data").fetchall()
        assert np.ravel(values) == pytest.approx(expected, abs=1e-6)
    assert "POINTS OF" in cli("export", "m.json", "--max-fpr", 0.1, "--format", "text").out
    assert json.loads(cli("evaluate", "m.json", "a.csv", "--json").out)["rules"][0]["cut_off"] > 0
    cli("export", "m.json", "--format", "text", "-o", "card.txt")
    Path("card.txt").write_text(Path("card.txt").read_text() + "noise < 0: +1 | >= 0: 0\n")
    cli(*fit, "--card", "card.txt")
    assert (load("m.json").card_.points(X) == card.points(X) + (X.noise < 0)).all()


def test_what_needs_a_card_says_so(cli, fitted):
    fitted[0].save("m.json")
    payments(30)[0].to_csv("a.csv", index=False)
    for command in (
        ("predict", "m.json", "a.csv", "--reasons", 2),
        ("export", "m.json", "--value", "risk"),
    ):
        assert "--method scorecard" in cli(*command, status=1).err


def test_without_pairs_a_card_has_only_bands():
    X, y = payments(1500)
    assert ScorecardClassifier(teacher=None).fit(X, y).card_.layout.others
    assert not ScorecardClassifier(teacher=None, pairs=False).fit(X, y).card_.layout.others


def test_a_gap_that_training_never_saw_scores_as_a_typical_value():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"debt": rng.integers(100, size=6000), "age": rng.integers(70, size=6000)})
    rows["shop"] = rng.choice(["web", "store", "phone"], 6000, p=[0.6, 0.3, 0.1])
    log_odds = rows.debt / 25 + (rows.shop == "web") - 3 * ((rows.age > 20) & (rows.debt > 30)) - 2
    card = ScorecardClassifier(max_tests=8).fit(rows, rng.logistic(size=6000) < log_odds).card_
    some = rows[:15]
    for name, typical in {"debt": rows.debt.median(), "age": 35, "shop": "web"}.items():
        blank, filled = (card.points(some.assign(**{name: value})) for value in (None, typical))
        assert blank.tolist() == filled.tolist()
    assert any(band.points for bands in card.layout.bands.values() for band in bands[-1:])
    assert Card.parse(str(card)).n_tests == card.n_tests
    assert not any("or missing" in text for row in card.reasons(rows, 3) for text in row)


def test_a_reason_names_the_rows_own_category():
    shops = np.array(["web"] * 300 + ["store"] * 300 + ["phone"] * 300)
    rows, is_bad = {"shop": shops}, (shops != "store") & (np.arange(900) % 3 > 0)
    model = ScorecardClassifier(card="shop 'store': 0 | other: +2").fit(rows, is_bad)
    reasons = model.card_.reasons({"shop": ["phone", "store", "web"]}, 1)
    assert reasons == [["shop = 'phone'"], [], ["shop = 'web'"]]


def test_a_written_card_is_measured_whatever_the_other_columns_hold(cli):
    rows = X[:2000].assign(outcome=Y[:2000], crp=["<5", *map(str, range(1999))])
    rows.to_csv("loans.csv", index=False)
    Path("card.txt").write_text(str(PLANTED))
    cli("fit", "loans.csv", "--target", "outcome", "--card", "card.txt", "-o", "card.json")
    tiers = "--tier", "decline:max-alert-rate=0.1", "--tier", "refer:max-alert-rate=0.4"
    shown = cli("show", "card.json", *tiers, "--scale", "600:50:20").out
    model = load("card.json")
    scores = model.card_.scaled(600, 50, 20).points(X)
    budgets = {"decline": {"max_alert_rate": 0.1}, "refer": {"max_alert_rate": 0.4}}
    actions = model.policy(budgets).predict(X)
    highest = [f"{scores[actions == action].max():.10g}" for action in budgets]
    assert "decline at <= {}, then refer at <= {}.".format(*highest) in shown


def test_a_guarantee_draws_one_row_from_each_group(cli):
    visits = X.assign(outcome=Y, patient=[f"p{n // 3}" for n in range(len(Y))])
    visits[:3000].to_csv("first.csv", index=False)
    visits[3000:].to_csv("later.csv", index=False)
    Path("card.txt").write_text(str(PLANTED))
    roles = "--target", "outcome", "--group", "patient"
    cli("fit", "first.csv", *roles, "--card", "card.txt", "-o", "card.json")
    budget = "--calibrate", "later.csv", "--confidence", 0.95, "--min-recall"
    assert "one random row of each of 3,000 groups" in cli("show", "card.json", *budget, 0.7).err
    assert "the choice flags every row" in cli("show", "card.json", *budget, 0.99).err


def test_a_written_card_must_test_a_column_as_what_it_holds():
    with pytest.raises(EvohullError, match="compares number column 'age' with 'young'"):
        ScorecardClassifier(card="age 'young': +1 | other: 0").fit(X, Y)
