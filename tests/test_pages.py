"""The three pages, in a real browser."""

import hashlib
import io
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from samples import bells, blobs, payments

from evohull import (
    HullClassifier,
    MOGAECClassifier,
    Rule,
    ScorecardClassifier,
    load,
    read_labelled,
    report,
)
from evohull.study import write_outputs
from evohull.study.results import Run, StudyResults

HOSTILE = "</script><script>window.pwned = '$x$'</script>"


@pytest.fixture(scope="module")
def browser():
    chromium = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or pytest.skip("needs Chromium")
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page at phone width, and checks afterwards that it kept quiet and to itself."""
    page, noise = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", noise.append)
    page.on(
        "request", lambda request: request.url.endswith("page.html") or noise.append(request.url)
    )

    def open_page(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    assert noise == []
    assert page.evaluate("window.pwned") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.fixture(scope="module")
def noisy():
    """Money is at stake, the best precision is low, and one column has a hostile name."""
    parts = []
    for seed in (0, 1):
        X, y = payments(1500, seed, noise=0.25)
        parts.append(
            read_labelled(X.rename(columns={"age": HOSTILE}).assign(y=y), "y", weight="amount")
        )
    model = HullClassifier(max_evaluations=4000, teacher=None).fit(parts[0])
    options = {"current_rule": "is_new = TRUE", "title": HOSTILE, "dialect": "postgres"}
    return (
        model,
        parts[1],
        report.rule_report(model, parts[1], training=parts[0], by="country", **options),
    )


@pytest.fixture(scope="module")
def ensemble():
    X, y = blobs(400)
    y = [HOSTILE if label == "ant" else f"{label} {row % 6}" for row, label in enumerate(y)]
    model = MOGAECClassifier(population_size=10, n_generations=2).fit(X[:200], y[:200])
    return model, report.ensemble_report(model, X[200:], y[200:])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Twelve methods. The last has the lowest cost, and the first the best paper's measure."""
    outcomes = {
        Run(dataset, f"a method with a long name {method}", 0, fold): {
            "1": {"cost": 0.4 - 0.02 * method + 0.001 * fold, "paper_hull": 0.9 - 0.01 * method}
        }
        for dataset in ("first", HOSTILE)
        for method in range(12)
        for fold in range(5)
    }
    return write_outputs(StudyResults(outcomes), tmp_path_factory.mktemp("study")).read_text(
        "utf-8"
    )


def shown_rule(page):
    return page.locator("article:visible .rule").text_content()


def table_under(page, title):
    rows = page.locator(".section:visible", has_text=title).first.locator("tr")
    cells = [row.locator("td, th").all_text_contents() for row in rows.all()]
    return {row[0]: dict(zip(cells[0][1:], row[1:], strict=True)) for row in cells[1:]}


def test_any_typed_value_and_prevalence_give_the_rule_that_choose_gives(opened, noisy):
    model, page, seen = noisy[0], opened(noisy[2]), set()
    values = {
        "max_fpr": (3.3, 27),
        "min_recall": (41.5, 88),
        "min_precision": (3.1, 25),
        "max_alert_rate": (12.3, 47),
        "cost_fn": (1.3, 20),
    }
    for prevalence, size in ((None, None), (0.02, None), (0.6, 2)):
        page.fill("#prevalence", str(100 * prevalence) if prevalence else "")
        page.select_option("#size", str(size or ""))
        for name, typed in values.items():
            page.select_option("#mode", name)
            for value in typed[: 1 if (name, prevalence) == ("min_precision", 0.02) else 2]:
                page.fill("#value", str(value))
                asked = {name: value if name == "cost_fn" else value / 100}
                rule = model.choose(**asked, prevalence=prevalence, max_tests=size)
                assert shown_rule(page) == str(rule)
                assert page.locator("article:visible .sql").text_content() == rule.to_sql(
                    "postgres"
                )
                assert page.locator('[id^="mark-"]:visible').count() == 1
                seen.add(rule)
    assert len(seen) > 8
    assert "assumes a prevalence of 60%" in page.inner_text("main")
    page.fill("#prevalence", "")
    assert "The choice assumes that fraud is" in page.inner_text("main")


def test_the_choice_is_kept_in_the_address_and_survives_back(opened, noisy, tmp_path):
    page = opened(noisy[2])
    page.select_option("#mode", "cost_fn")
    page.locator("#stop").fill("6")
    address, rule = page.url, str(noisy[0].choose(cost_fn=1.5))
    for leave, come_back in (
        ("about:blank", page.go_back),
        ("about:blank", lambda: page.goto(address)),
    ):
        page.goto(leave)
        come_back()
        assert (page.input_value("#mode"), page.input_value("#value")) == ("cost_fn", "1.5")
        assert shown_rule(page) == rule
    page.goto(address.split("#")[0] + "#by=constructor&value=x")
    assert shown_rule(page) == str(noisy[0].choose(max_fpr=0.05))


def test_no_mode_opens_on_a_dead_end_and_the_nearest_value_is_named(opened):
    model = HullClassifier(teacher=None, max_evaluations=2000).fit(*bells(3000, 0, 1, 0.03))
    assert not model.choose(cost_fn=1).n_tests
    page = opened(report.rule_report(model))
    for name in ("min_recall", "min_precision", "max_alert_rate", "cost_fn"):
        page.select_option("#mode", name)
        assert Rule.parse(shown_rule(page)).n_tests
        assert not page.is_visible("#remark")
    page.fill("#value", "1")
    nearest = float(re.search(r"gives a rule is ([\d.]+)×", page.inner_text("#remark"))[1])
    assert model.choose(cost_fn=nearest).n_tests
    page.select_option("#mode", "min_precision")
    page.fill("#value", "99")
    nearest = float(re.search(r"can be met, ([\d.]+)%", page.inner_text("#remark"))[1])
    assert shown_rule(page) == str(model.choose(min_precision=nearest / 100))


def test_weights_are_named_and_the_current_rule_is_compared_by_them(opened, noisy):
    model, rows, html = noisy
    page, flags = opened(html), model.choose(max_fpr=0.05).flags(rows.table)
    before, stakes = rows.table["is_new"], rows.weights * (rows.y == "fraud")
    swaps = table_under(page, "Against the current rule, held-out rows, by amount")
    assert swaps["net change"]["caught"] == f"{stakes @ flags - stakes @ before:+,.0f}"
    assert swaps["current rule"]["caught"] == f"{stakes @ before:,.0f}"
    rates = table_under(page, "specificity")
    assert rates["share flagged"]["held-out rows, by case"].startswith(f"{flags.mean():.1%}")
    assert rates["precision"]["held-out rows, by amount"].startswith(
        f"{stakes @ flags / (rows.weights @ flags):.1%}"
    )
    assert page.is_visible("#current")
    assert "by weight" not in page.inner_text("main")
    assert "per row" not in html
    assert list(table_under(page, "By country")) == ["Côte d'Ivoire", "DE", "NA", "NO"]
    assert {"Calibration", "Drift", "Provenance"} <= set(
        page.locator("h2:visible").all_text_contents()
    )


@pytest.mark.parametrize(
    "choice",
    ["--min-recall 0.6 --max-tests 3", "--rule 2", "--max-fpr 0.3 --mix-on id", "--cost-fp 2"],
)
def test_evaluate_opens_on_its_own_rule_with_a_command_that_exports_it(opened, cli, choice):
    X, y = payments(700, noise=0.1)
    X.assign(y=y, id=range(700)).to_csv("a.csv", index=False)
    HullClassifier(max_evaluations=2000, teacher=None).fit(X, y).save("m.json")
    typed = f"evaluate m.json a.csv --target y --dialect mysql --report r.html {choice}"
    printed = cli(*typed.split()).out
    page = opened(Path("r.html").read_text("utf-8"))
    assert printed.startswith(shown_rule(page))
    exported = cli(*shlex.split(page.inner_text("#command"))[1:]).out
    assert exported == page.locator("article:visible .sql").text_content() + "\n"
    assert f"evohull {typed}" in page.inner_text(".provenance")


def test_a_fits_provenance_is_enough_to_repeat_it(opened, cli):
    X, y = payments(400)
    X.assign(y=y, id=range(400)).to_csv("a.csv", index=False)
    cli(
        "fit",
        "a.csv",
        "--target",
        "y",
        "--ignore",
        "age",
        "--no-teacher",
        "--seed",
        3,
        "-o",
        "m.json",
        "--report",
        "r.html",
    )
    page, rules = opened(Path("r.html").read_text("utf-8")), load("m.json").rules_
    entries = dict(
        zip(*(page.locator(tag).all_text_contents() for tag in ("dt", "dd")), strict=True)
    )
    assert hashlib.sha256(Path("a.csv").read_bytes()).hexdigest() in entries["Data file"]
    assert (entries["Rows read"], entries["Columns left out of the fit"]) == ("400", "age, id")
    assert "random_state=3" in entries["Settings"]
    Path("m.json").unlink()
    cli(*shlex.split(entries["To repeat it"])[1:])
    assert load("m.json").rules_ == rules


def test_on_a_phone_and_without_scripts_the_whole_rule_comes_first(browser, noisy):
    for has_scripts in (True, False):
        page = browser.new_page(
            viewport={"width": 390, "height": 800}, java_script_enabled=has_scripts
        )
        page.set_content(noisy[2])
        rule = page.locator("article:visible .rule")
        assert rule.text_content() == str(noisy[0].choose(max_fpr=0.05))
        assert rule.bounding_box()["y"] < page.locator("svg").first.bounding_box()["y"]
        assert page.is_visible(".controls") == has_scripts
        assert page.locator('[id^="mark-"]:visible').count() == 1
        assert not has_scripts or rule.evaluate("pre => pre.scrollWidth <= pre.clientWidth")


@pytest.mark.parametrize(("paper", "width"), [("A4", 688), ("Letter", 710)])
def test_print_loses_nothing(opened, noisy, ensemble, study, paper, width):
    for html in (noisy[2], ensemble[1], study):
        page = opened(html)
        page.emulate_media(media="print")
        page.set_viewport_size({"width": width, "height": 1000})
        assert (
            page.evaluate(
                """[...document.querySelectorAll("main *:not(svg *)")].filter(e => e.clientWidth
               && (e.scrollWidth > e.clientWidth + 1 || getComputedStyle(e).overflowY !== "visible"
               && e.scrollHeight > e.clientHeight + 1)).map(e => e.outerHTML.slice(0, 80))"""
            )
            == []
        )
        boxes = [card.bounding_box() for card in page.locator(".card:visible").all()]
        assert all(box["y"] + box["height"] <= below["y"] + 1 for box, below in pairwise(boxes))
        pages = PdfReader(io.BytesIO(page.pdf(format=paper))).pages
        printed = re.sub(r"\W", "", normalize("NFKC", "".join(p.extract_text() for p in pages)))
        for text in page.locator(":is(pre, td, li, h2):visible").all_inner_texts():
            assert all(word in printed for word in re.findall(r"\w+", text))
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 390, "height": 800})


def test_the_card_stays_still_as_the_cut_off_moves(opened):
    X, y = payments(900)
    X = X.rename(columns={"amount": HOSTILE})
    model = ScorecardClassifier(12, teacher=None).fit(X[:600], y[:600])
    page = opened(report.rule_report(model, X[600:], y[600:], training=(X[:600], y[:600])))
    card, seen = page.locator(".points"), []
    for stop, budget in ((10, 0.05), (19, 0.5)):
        page.locator("#stop").fill(str(stop))
        rule = model.choose(max_fpr=budget)
        assert page.inner_text("article:visible .cut-off") == f"Flag >= {rule.condition.k} points"
        assert page.locator("article:visible .sql").text_content() == rule.to_sql()
        seen.append((card.text_content(), card.evaluate("card => card.offsetTop")))
    assert seen[0] == seen[1]
    assert HOSTILE in seen[0][0]
    assert "boosted trees" in page.content()


def test_the_study_page_leads_with_a_conclusion_on_the_honest_measure(opened, study):
    page = opened(study)
    assert page.locator("h2").first.text_content() == "Conclusion"
    said = page.inner_text(".conclusion")
    assert "By held-out cost, over 2 data sets, a method with a long name 11 ranks first" in said
    assert "wins on 2, draws on 0" in said
    deviation = np.std([0, 0.1, 0.2, 0.3, 0.4], ddof=1)
    assert page.locator(".best").first.text_content() == f"18.20 ± {deviation:.2f}"
    assert page.locator(".note i").all_text_contents() == ["wins", "draws", "rank"]


def test_the_ensemble_page_gives_sizes_members_and_results_by_class(opened, ensemble):
    model, page = ensemble[0], opened(ensemble[1])
    sizes = page.locator(".sizes td:first-child").all_text_contents()
    assert sizes == [str(point.size) for point in model.front_]
    suggested = page.locator(".sizes .best").first.text_content()
    assert f"suggested size is {suggested}" in page.inner_text(".sizes")
    assert f"generation {model.best_generation_}" in page.inner_text(".lead")
    members = page.locator(".members li").all_text_contents()
    assert len(members) == len(model.members_)
    assert not any("<" in member[:1] for member in members)
    assert list(table_under(page, "Each class")) == model.classes_.tolist()
