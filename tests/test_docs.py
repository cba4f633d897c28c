"""The manual's examples: `python` and `sh` blocks run, and a `toml` block is study.toml.

A `text` block straight after a block that runs is what that block prints.
"""

import re
import shlex
from pathlib import Path

import matplotlib
import numpy as np
import pytest

from evohull import Card, Rule

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    pattern = r"^```(python|sh|toml)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?"
    return re.findall(pattern, page.read_text("utf-8"), re.M | re.S)


def assert_nearly_the_same_rule(shown, printed, X):
    """On real data, another processor's rounding may lead the search to a neighbouring rule."""
    rules, rates = zip(*(text.split("\nFPR") for text in (shown, printed)), strict=True)
    first, second = (Rule.parse(rule).predict(X) for rule in rules)
    assert (first == second).mean() > 0.93
    first, second = ([float(x) for x in re.findall(r"([\d.]+)%", line)] for line in rates)
    assert first == pytest.approx(second, abs=3)
    assert len({re.sub(r"[\d.]+", "", line) for line in rates}) == 1


def assert_nearly_the_same_card(shown, printed, X):
    assert np.corrcoef(*(Card.parse(text).points(X) for text in (shown, printed)))[0, 1] > 0.93
    assert "Risk by score: estimate for new rows." in printed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_examples_run(page, cli, capfd):
    matplotlib.use("agg")
    namespace = {}
    for language, code, shown in blocks(page):
        printed = ""
        if language == "python":
            capfd.readouterr()
            exec(code, namespace)
            printed = capfd.readouterr().out
        elif language == "toml":
            Path("study.toml").write_text(code)
        else:
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert program == "evohull"
                printed += cli(*arguments).out
        if shown and page.name == "README.md":
            check = (
                assert_nearly_the_same_card
                if "POINTS FOR" in shown
                else assert_nearly_the_same_rule
            )
            check(shown, printed, namespace["X"])
        else:
            assert not shown or printed == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_demo_prints_a_menu(cli):
    assert "THEN 'malignant' ELSE 'benign'" in cli("demo").out
