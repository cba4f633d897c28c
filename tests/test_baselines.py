import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from samples import bells, payments
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from evohull.study.plan import BASELINES
from evohull.table.table import as_table

WEKA = Path("/usr/share/java/weka.jar")


@pytest.mark.parametrize("name", BASELINES)
def test_each_baseline_learns_a_raw_table(name):
    (X, y), (X_new, y_new) = payments(600), payments(600, 1)
    X_new.loc[:20, "country"] = "new"
    scores = BASELINES[name](as_table(X), y == "fraud", 0).score(as_table(X_new))
    assert roc_auc_score(y_new == "fraud", scores) > 0.8


def test_naive_bayes_is_scikit_learns_on_numbers():
    X, y = bells(200)
    expected = np.diff(GaussianNB(var_smoothing=0).fit(X, y).predict_log_proba(X)).ravel()
    assert BASELINES["naive-bayes"](as_table(X), y == 1, 0).score(as_table(X)) == pytest.approx(
        expected
    )


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="needs Debian's weka")
@pytest.mark.parametrize("seed", range(3))
def test_c45_gives_the_probabilities_of_wekas_j48(seed, tmp_path):
    X, y = payments(900, seed, noise=0.25)
    X = X[["amount", "age", "postcode", "is_new"]].astype({"is_new": str})
    X.loc[::17, "postcode"] = None
    types = (
        "amount numeric",
        "age numeric",
        "postcode {01234,10001,90210}",
        "is_new {False,True}",
        "y {ok,fraud}",
    )
    rows = X.assign(y=y).to_csv(index=False, header=False, na_rep="?")
    (tmp_path / "x.arff").write_text(
        "@relation r\n" + "".join(f"@attribute {t}\n" for t in types) + "@data\n" + rows
    )
    command = f"java -cp {WEKA} weka.classifiers.trees.J48 -t x.arff -T x.arff -p 0 -distribution"
    printed = subprocess.check_output(command.split(), cwd=tmp_path, text=True)
    expected = list(map(float, re.findall(r",\*?([\d.]+)\s*$", printed, re.MULTILINE)))
    scorer = BASELINES["c4.5"](as_table(X), y == "fraud", 0)
    assert scorer.size > 1
    assert scorer.score(as_table(X)) == pytest.approx(expected, abs=1e-3)
