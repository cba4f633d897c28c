import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import bells, blobs, payments, texts
from sklearn.naive_bayes import GaussianNB

from evohull import CHMOGPClassifier, EvohullError, MOGAECClassifier, load

STORED = Path(__file__).parent / "stored"
ROWS = {
    "hull-1": payments(50, seed=7)[0],
    "chmogp-1": payments(50, seed=7)[0],
    "ensemble-1": blobs(50, seed=7)[0],
    "hull-2": payments(50, seed=7)[0],
    "card-2": payments(50, seed=7)[0],
    "ensemble-2": blobs(50, seed=7)[0],
    "ensemble-trees-2": blobs(50, seed=7)[0],
    "kept-2": payments(50, seed=7)[0],
}


def test_a_rule_model_comes_back_whole_small_and_free_of_rows(fitted, tmp_path):
    model, X, y = fitted
    model = copy.copy(model).calibrate(*payments(2000, 1))
    model.save(tmp_path / "m.json")
    loaded = load(tmp_path / "m.json")
    assert loaded.get_params() == model.get_params()
    assert [rule.evidence for rule in loaded.rules_] == [rule.evidence for rule in model.rules_]
    assert loaded.choose(max_fpr=0.1, confidence=0.9) == model.choose(max_fpr=0.1, confidence=0.9)
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    assert loaded.score(X, y) == model.score(X, y)
    assert (tmp_path / "m.json").stat().st_size < 250_000


def test_a_model_of_unnamed_columns_and_boolean_labels(tmp_path):
    X, y = bells(100)
    model = CHMOGPClassifier(max_evaluations=np.int64(500)).fit(X, y == 1)
    model.save(tmp_path / "m.json")
    loaded = load(tmp_path / "m.json")
    assert texts(loaded) == texts(model)
    assert loaded.predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.filterwarnings("ignore:The file holds")
@pytest.mark.parametrize("member", ["auto", "mixed"])
def test_an_ensemble_comes_back_whole(member, tmp_path):
    X, y = blobs(120)
    model = MOGAECClassifier(member, population_size=20, n_generations=2).fit(X, y)
    model.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").front_ == model.front_
    assert (load(tmp_path / "m.json").predict_proba(X) == model.predict_proba(X)).all()


def test_foreign_members_point_to_skops(tmp_path):
    model = MOGAECClassifier(GaussianNB(), population_size=4, n_generations=0).fit(*blobs(60))
    with pytest.raises(EvohullError, match="skops"):
        model.save(tmp_path / "m.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ROWS)
def test_files_of_every_released_format_still_open(name):
    expected = json.loads((STORED / "expected.json").read_text())[name]
    assert load(STORED / f"{name}.json").predict_proba(ROWS[name])[:, 0] == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.filterwarnings("ignore:The file holds")
@pytest.mark.parametrize("name", ["hull-1", "chmogp-1", "ensemble-1"])
def test_format_1_is_migrated_whole(name, tmp_path):
    old = json.loads((STORED / f"{name}.json").read_text())
    load(STORED / f"{name}.json").save(tmp_path / "m.json")
    new = json.loads((tmp_path / "m.json").read_text())
    for rule in new["model"].get("rules", ()):
        del rule["checksum"]
    assert new["version"] == 2
    assert new["classes"] == old["classes"]
    assert {name: new["parameters"][name] for name in old["parameters"]} == old["parameters"]
    assert new["model"].keys() == old["model"].keys()
    for key in ("rules", "points", "intercept", "front", "stored_classes"):
        assert new["model"].get(key) == old["model"].get(key)


def test_a_format_1_models_markers_now_reach_every_form():
    rule = load(STORED / "marked-1.json").choose(cost_fn=1)
    assert str(rule).endswith("WITH '-999' AS MISSING")
    assert rule.flags({"score": [-999, 400, 700]}).tolist() == [False, True, False]


def test_a_format_1_model_that_names_padded_text_still_takes_it_as_it_is(cli):
    X = pd.DataFrame({"c": ["?", " a", "a", "b"] * 6})
    X.to_csv("new.csv", index=False)
    expected = [1, 1, 0, 0] * 6
    assert load(STORED / "padded-1.json").choose(cost_fn=1).predict(X).tolist() == expected
    out = cli("predict", STORED / "padded-1.json", "new.csv", "--cost-fn", 1).out
    assert list(map(int, out.split()[1:])) == expected


@pytest.mark.parametrize("edit", [("amount >= ", "amount < "), ('"-999"', '"-99"')])
def test_an_edited_rule_is_never_shown_with_its_old_rates(edit, cli):
    Path("m.json").write_text((STORED / "hull-2.json").read_text().replace(*edit))
    assert "was edited" in cli("show", "m.json", status=1).err


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'{"format": "evohull", "version": 3, "new": 1}', "Upgrade evohull"),
        ((STORED / "hull-1.json").read_bytes()[:500], "damaged"),
        (b"\x80\x04pickle", "not an evohull model"),
        (b'{"a": ' + b"[" * 100_000, "damaged"),
    ],
    ids=range(4),
)
def test_a_bad_file_is_explained(content, complaint, tmp_path):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(EvohullError, match=complaint):
        load(tmp_path / "m.json")


JUNK = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1,
        10**6,
        1e300,
        0.5,
        "",
        "x > 1",
        "amount = 'a'",
        "text",
        "NEVER",
        [],
        {},
        [[]],
        [0],
    ]
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ROWS)
@settings(max_examples=150)
@given(st.randoms(use_true_random=False), JUNK)
def test_a_tampered_file_works_or_gives_our_own_error(name, tmp_path_factory, random, junk):
    holder = document = json.loads((STORED / f"{name}.json").read_text())
    key = "model" if random.random() < 0.7 else random.choice(list(holder))
    while isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.9:
        holder = holder[key]
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = junk
    path = tmp_path_factory.getbasetemp() / "tampered.json"
    path.write_text(json.dumps(document))
    try:
        model = load(path)
        rows = ROWS[name].set_axis(getattr(model, "feature_names_in_", ROWS[name].columns), axis=1)
        assert np.isfinite(model.predict_proba(rows)).all()
        if not name.startswith("ensemble"):
            assert model.choose(cost_fn=2).to_sql()
    except EvohullError as error:
        assert str(error)


def test_a_stored_policy_still_opens():
    expected = json.loads((STORED / "expected.json").read_text())["policy-2"]
    policy = load(STORED / "policy-2.json")
    assert policy.predict(payments(50, seed=7)[0]).tolist() == expected
    assert len(policy.rates) == len(policy.budgets) == 2
