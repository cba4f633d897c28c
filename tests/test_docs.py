"""The manual's examples: `python` and `sh` blocks run, and a `toml` block is study.toml."""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|sh|toml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_examples_run(page, cli):
    matplotlib.use("agg")
    namespace = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, namespace)
        elif language == "toml":
            Path("study.toml").write_text(code)
        else:
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert program == "evohull"
                cli(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_demo_prints_a_menu(cli):
    assert "THEN 'malignant' ELSE 'benign'" in cli("demo").out
