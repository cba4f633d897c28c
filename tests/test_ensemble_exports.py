"""An ensemble's file holds no rows unasked, and trees agree in every form."""

import json
import warnings
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from databases import DATABASES
from samples import blobs, payments

from evohull import DataWarning, EvohullError, MOGAECClassifier, Policy, load
from evohull.rules.export.dialects import DIALECTS

LABELS = np.array(["ok", "größe", "it's\n-- bad", "a"])


def noisy(n_rows, seed):
    """With gaps in every column but the Boolean, and so much noise that votes are often tied."""
    (X, y), rng = payments(n_rows, seed), np.random.default_rng(seed)
    classes = np.where(
        rng.random(n_rows) < 0.5, rng.integers(4, size=n_rows), (y == "ok") * X.age.isna()
    )
    for name in ("amount", "country", "opened"):
        X[name] = X[name].mask(rng.random(n_rows) < 0.1)
    return X.rename(columns={"age": "tree_1"}), LABELS[
        classes + (classes == 0) * (X.amount > 900) * 2
    ]


@cache
def trees():
    return MOGAECClassifier("tree", max_members=6, as_published=True, n_generations=1).fit(
        *noisy(400, 0)
    )


NEW = noisy(300, 1)[0].replace({"country": {"DE": "unseen"}})
ROWS = pa.Table.from_pandas(
    NEW.astype({"country": object, "postcode": object}), preserve_index=False
)
pytestmark = pytest.mark.filterwarnings("ignore:Column 'country' has 'unseen'")


@pytest.mark.parametrize("dialect", DATABASES)
def test_sql_agrees_with_predict_on_every_row(dialect):
    top_two = np.sort(trees().predict_proba(NEW).round(2))[:, -2:]
    assert (np.ptp(top_two, axis=1) == 0).sum() > 5  # ties
    with DATABASES[dialect](ROWS) as run:
        for model in (trees(), trees().choose(max_members=1)):
            query = f"({model.to_sql(dialect, table='t', ids=['place'])}\n) AS q"
            assert [label for (label,) in run("prediction", query)] == model.predict(NEW).tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_and_nests_no_deeper_than_sql_server_allows(dialect):
    query = sqlglot.parse_one(trees().to_sql(dialect, plain=True), DIALECTS[dialect].name)
    depths = {}
    for case in query.find_all(sqlglot.exp.Case):
        depths[id(case)] = 1 + depths.get(id(case.find_ancestor(sqlglot.exp.Case)), 0)
    assert 2 < max(depths.values()) < 10


def test_python_the_text_and_the_file_agree_with_predict(tmp_path):
    model, module = trees(), {}
    exec(model.to_python(), module)
    assert list(map(module["predict"], ROWS.to_pylist())) == model.predict(NEW).tolist()
    model.save(tmp_path / "m.json")
    assert (load(tmp_path / "m.json").predict_proba(NEW) == model.predict_proba(NEW)).all()
    one = model.choose(max_members=1)
    assert (Policy.parse(one.to_text()).predict(NEW) == one.predict(NEW)).all()


def test_trees_with_no_test_still_predict_and_export():
    model, module = MOGAECClassifier("tree").fit({"x": [1] * 9}, list("aabbbbbcc")), {}
    exec(model.to_python(), module)
    assert model.predict({"x": [5]}).tolist() == [module["predict"]({})] == ["b"]
    assert Policy.parse(model.to_text()).predict({"x": [5]}).tolist() == ["b"]


def test_the_default_file_holds_no_rows_and_a_knn_file_says_that_it_does(tmp_path):
    (X, y), path = blobs(200), tmp_path / "m.json"
    with warnings.catch_warnings(action="error"):
        MOGAECClassifier(n_generations=1).fit(X, y).save(path)
    assert json.loads(path.read_text())["model"]["stored_rows"] == []
    with pytest.warns(DataWarning, match="training rows with their labels") as caught:
        MOGAECClassifier("knn", n_generations=1).fit(X, y).save(path)
    assert f"holds {len(json.loads(path.read_text())['model']['stored_rows'])} " in str(
        caught[0].message
    )


def test_other_members_name_the_setting_that_exports():
    with pytest.raises(EvohullError, match="member set to tree"):
        MOGAECClassifier("mlp", n_generations=0).fit(*blobs(60)).to_sql()


def test_on_the_command_line(cli):
    rows, labels = blobs(150)
    rows.assign(kind=labels, stake=1 + rows.index % 3).to_csv("a.csv", index=False)
    fit = (
        "fit",
        "a.csv",
        "--target",
        "kind",
        "--weight",
        "stake",
        "--generations",
        1,
        "-o",
        "e.json",
    )
    assert "training rows with their labels" in cli(*fit, "--member", "knn", "--as-published").err
    assert "recall, held-out rows, by weight" in cli(*fit, "--member", "tree").out
    rows.to_csv("new.csv", index=False)
    assert "no labels" in cli("evaluate", "e.json", "new.csv").err
    assert cli("export", "e.json", "--table", "t").out == load("e.json").to_sql(table="t") + "\n"
    text = cli("export", "e.json", "--max-members", 1, "--format", "text").out
    assert text in cli("show", "e.json", "--max-members", 1).out


def test_a_networks_file_gives_away_no_rows_value(tmp_path):
    X, y = blobs(200)
    X = X.assign(award=[54321.99] + [0] * 199, severance=[123456.78] + [None] * 199)
    X["office"] = ["Board", *(f"room {n % 30}" for n in range(199))]
    MOGAECClassifier("mlp", n_generations=0).fit(X, y).save(tmp_path / "m.json")
    stored = json.loads((tmp_path / "m.json").read_text())
    del stored["model"]["members"]
    assert not [text for text in ("54321", "123456", "Board") if text in json.dumps(stored)]
