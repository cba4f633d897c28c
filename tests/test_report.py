import shutil

import matplotlib
import pytest
from playwright.sync_api import sync_playwright
from samples import blobs, payments

from evohull import HullClassifier, MOGAECClassifier, Rule, report

matplotlib.use("agg")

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


def test_the_slider_brings_up_the_rule_that_choose_gives(opened):
    (X, y), (X_new, y_new) = (
        (X.rename(columns={"amount": HOSTILE}), y) for X, y in (payments(600), payments(400, 1))
    )
    model = HullClassifier(max_evaluations=4000).fit(X, y)
    page = opened(
        report.rule_report(
            model, X_new, y_new, training=(X, y), current_rule="age < 30", title=HOSTILE
        )
    )
    seen = []
    for stop, budget in ((10, 0.05), (19, 0.5)):
        page.locator("#stop").fill(str(stop))
        rule = model.choose(max_fpr=budget)
        assert page.locator("article:visible .rule").text_content() == str(rule)
        assert page.locator("article:visible .sql").text_content() == rule.to_sql()
        assert page.locator("svg .chosen").count() == 1
        seen.append(str(rule))
    assert seen[0] != seen[1]
    assert HOSTILE in seen[0]
    caught = rule.flags(X_new) & ~Rule.parse("age < 30").flags(X_new) & (y_new == "fraud")
    assert page.locator("article:visible .figures b").first.text_content() == str(caught.sum())
    page.select_option("#mode", index=4)
    page.select_option("#size", "2")
    assert page.locator("article:visible .rule").text_content() == str(
        model.choose(cost_fn=1, max_tests=2)
    )
    assert "boosted trees" in page.content()


def test_the_ensemble_page_gives_results_by_class(opened):
    X, y = blobs(200)
    y = [HOSTILE if label == "ant" else str(label) for label in y]
    model = MOGAECClassifier(population_size=10, n_generations=2).fit(X[:100], y[:100])
    page = opened(report.ensemble_report(model, X[100:], y[100:]))
    assert page.locator("tr td:first-child").all_text_contents() == [HOSTILE, "bee", "cat"]


def test_displays_draw_the_models_figures_on_given_axes(fitted):
    model, rows = fitted[0], payments(300, 1)
    ax = matplotlib.figure.Figure().add_subplot()
    assert report.HullDisplay.from_estimator(model, *rows, ax=ax).ax_ is ax
    lines = {line.get_label(): line.get_xydata()[1:-1].tolist() for line in ax.lines}
    assert lines["Estimate for new rows"] == [[rule.fpr, rule.tpr] for rule in model.rules_]
    assert len(lines["Held-out rows"]) == len(lines["Training rows"])
    for display in (
        report.CostCurveDisplay,
        report.NetBenefitDisplay,
        report.PrecisionRecallDisplay,
    ):
        assert display.from_estimator(model).ax_.lines[-1].get_label() == "Estimate for new rows"
    tree = report.RuleTreeDisplay.from_rule(
        Rule.parse("a > 1 AND AT LEAST 2 OF (b > 1, c > 1, d > 1)")
    )
    assert {text.get_text() for text in tree.ax_.texts} >= {"all of", "at least 2 of", "d > 1"}
