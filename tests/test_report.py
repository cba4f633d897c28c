import matplotlib
import numpy as np
import pytest
from samples import bells, blobs, payments, rates
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from evohull import (
    HullClassifier,
    MOGAECClassifier,
    Rule,
    ScoreHull,
    evaluate,
    report,
)
from evohull.baselines.boosting import fit_tuned_boosting
from evohull.labelled.rows import labelled_rows
from evohull.labelled.sample import Sample
from evohull.table.table import as_table

matplotlib.use("agg")


def test_displays_draw_the_models_figures_on_given_axes(fitted):
    model, rows = fitted[0], payments(300, 1)
    ax = matplotlib.figure.Figure().add_subplot()
    assert report.HullDisplay.from_estimator(model, *rows, ax=ax).ax_ is ax
    lines = {line.get_label(): line.get_xydata()[1:-1].tolist() for line in ax.lines}
    assert lines["Estimate for new rows"] == [[rule.fpr, rule.tpr] for rule in model.rules_]
    for label, (X, y) in (("Held-out rows", rows), ("Training rows", fitted[1:])):
        assert np.allclose(lines[label], [rates(rule, X, y) for rule in model.rules_])
    tree = report.RuleTreeDisplay.from_rule(
        Rule.parse("a > 1 AND AT LEAST 2 OF (b > 1, c > 1, d > 1)")
    )
    assert {text.get_text() for text in tree.ax_.texts} >= {"all of", "at least 2 of", "d > 1"}


def drawn(display, model, *rows):
    ax = display.from_estimator(model, *rows, ax=matplotlib.figure.Figure().add_subplot()).ax_
    return ax.lines[-1].get_xydata()


def test_cost_and_benefit_curves_show_the_chosen_rules_on_held_out_rows(fitted):
    model, (X, y) = fitted[0], payments(500, 1)
    prevalence = model.rules_[0].rates.prevalence
    for weight, cost in drawn(report.CostCurveDisplay, model, X, y)[5:-5:10]:
        fpr, tpr = rates(model.choose(cost_fp=1 - weight, cost_fn=weight, prevalence=0.5), X, y)
        assert cost == pytest.approx(weight * (1 - tpr) + (1 - weight) * fpr)
    for risk, benefit in drawn(report.NetBenefitDisplay, model, X, y)[::10]:
        fpr, tpr = rates(model.choose(cost_fp=risk, cost_fn=1 - risk), X, y)
        false_alarms = (1 - prevalence) * fpr
        assert benefit == pytest.approx(prevalence * tpr - false_alarms * risk / (1 - risk))


def test_precision_and_column_use_are_the_rules_own(fitted):
    model = fitted[0]
    points = drawn(report.PrecisionRecallDisplay, model).tolist()
    assert all([rule.tpr, rule.rates.precision] in points for rule in model.rules_)
    ax = report.ColumnUseDisplay.from_estimator(model).ax_
    for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True):
        assert bar.get_width() == sum(label.get_text() in rule.columns for rule in model.rules_)


def test_an_ensembles_displays_show_its_front_and_history():
    X, y = blobs(200)
    model = MOGAECClassifier(population_size=10, n_generations=3).fit(X[:100], y[:100])
    for size, accuracy in drawn(report.FrontDisplay, model, X[100:], y[100:]):
        assert accuracy == model.choose(max_members=int(size)).score(X[100:], y[100:])
    history = drawn(report.EnsembleHistoryDisplay, model, "entropy")
    assert history[:, 1].tolist() == list(model.history_["entropy"])


def test_the_hull_of_models_is_drawn_from_their_scores_not_the_raw_columns():
    (X, y), (X_fit, y_fit), (X_new, y_new) = (bells(1000, seed) for seed in range(3))
    hull = ScoreHull({"x0": LogisticRegression().fit(-X, y)}).fit(-X_fit, y_fit)
    expected = [rates(rule, hull.scores(-X_new), y_new) for rule in hull.rules_]
    assert np.allclose(drawn(report.HullDisplay, hull, -X_new, y_new)[1:-1], expected)
    _, recall = rates(hull.choose(cost_fn=1), hull.scores(-X_new), y_new)
    assert f"{recall:.1%}" in report.rule_report(hull, -X_new, y_new)


def test_the_reports_booster_does_not_overfit_few_positives():
    def draw(n_rows, seed):
        rng = np.random.default_rng(seed)
        y = rng.random(n_rows) < 0.05
        return rng.normal(size=(n_rows, 10)) + np.outer(y, [0.8] + [0] * 9), y

    (X, y), (X_new, y_new) = draw(2000, 0), draw(20_000, 1)
    rows = labelled_rows(X, y)
    scores = fit_tuned_boosting(Sample.of(rows, rows.table, y), 0).score(as_table(X_new))
    assert roc_auc_score(y_new, scores) > roc_auc_score(y_new, X_new[:, 0]) - 0.035


def test_the_calibration_plot_shows_the_evaluations_bands(fitted):
    X, y = payments(800, 1)
    bands = evaluate(fitted[0], X, y).to_frame(table="calibration")
    points = drawn(report.CalibrationDisplay, fitted[0], X, y)
    assert points.tolist() == bands[["predicted", "observed"]].values.tolist()


def test_no_legend_covers_its_plot_and_no_name_is_cut():
    X, y = payments(600)
    X = X.add_prefix("number_of_declined_payments_in_the_last_")
    model = HullClassifier(teacher=None, max_evaluations=2000).fit(X, y)
    for display in ("Hull", "PrecisionRecall", "CostCurve", "NetBenefit", "Calibration"):
        ax = getattr(report, f"{display}Display").from_estimator(model, X, y).ax_
        ax.figure.draw_without_rendering()
        legend = ax.get_legend().get_window_extent()
        assert 0 <= legend.y0 < legend.y1 <= ax.xaxis.label.get_window_extent().y0
    labels = report.ColumnUseDisplay.from_estimator(model).ax_.get_yticklabels()
    assert {label.get_text().replace("\n", "") for label in labels} <= set(X)
