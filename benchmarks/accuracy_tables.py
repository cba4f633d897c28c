"""The results of `accuracy`, written into the manual between marks such as <!-- means -->."""

import re
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.datasets import REAL, SYNTHETIC

ROOT = Path(__file__).parent.parent
TITLES = {
    "card": "**evohull card**, up to 32 tests",
    "card of 16": "evohull card, up to 16",
    "card of 8": "evohull card, up to 8",
    "rules": "**evohull rule**, up to 16",
    "rules of 8": "evohull rule, up to 8",
    "rules of 4": "evohull rule, up to 4",
    "FasterRisk": "FasterRisk, 8 items",
    "CART": "tuned CART",
    "FIGS": "tuned FIGS",
    "optbinning": "optbinning",
    "EBM": "Explainable Boosting Machine",
    "LightGBM": "tuned LightGBM",
}
BY_SET = ["card", "rules", "FasterRisk", "CART", "FIGS", "optbinning", "EBM", "LightGBM"]
LEGEND = {"card": "evohull card, for every cost", "rules": "evohull rule, chosen for each cost"}
LABEL_OFFSETS = {"CART": (6, 3), "FIGS": (-6, -12), "FasterRisk": (-8, 0)}


def write_manual(results):
    figures = {name: results[name].unstack(0) for name in results}  # each by data set and method
    cost = figures["cost"].fillna(peers_at_their_best(figures["by_bayes"], figures["by_hull"]))
    tests = figures["tests"].loc[REAL].mean()
    fill(ROOT / "docs/benchmarks.md", "means", means(cost, tests, list(TITLES)))
    fill(ROOT / "docs/benchmarks.md", "by set", by_set(cost))
    fill(ROOT / "docs/benchmarks.md", "beyond cost", beyond_cost(figures))
    headline = means(cost, tests, ["card", "rules", "FasterRisk", "CART", "EBM", "LightGBM"])
    fill(ROOT / "README.md", "means", headline.iloc[:, :2])
    picture(cost.loc[REAL].mean(), tests).savefig(ROOT / "docs/cost.png", dpi=120)


def peers_at_their_best(by_bayes, by_hull):
    """Each takes the way of setting thresholds that served it better over the real sets."""
    is_bayes = by_bayes.loc[REAL].mean() < by_hull.loc[REAL].mean()
    return pd.DataFrame({m: (by_bayes if is_bayes[m] else by_hull)[m] for m in by_bayes})


def means(cost, tests, methods):
    table = {
        "tests to read": tests.map("{:,.0f}".format),
        f"cost, {len(REAL)} real sets": cost.loc[REAL].mean().map("{:.2f}".format),
        f"cost, {len(SYNTHETIC)} synthetic": cost.loc[SYNTHETIC].mean().map("{:.2f}".format),
    }
    return pd.DataFrame(table).loc[methods].rename(TITLES)


def by_set(cost):
    shown = cost.loc[REAL + SYNTHETIC, BY_SET].round(1)
    cells = shown.map("{:.1f}".format)
    cells = cells.mask(shown.eq(shown.min(axis=1), axis=0), "**" + cells + "**")
    return cells.rename({name: f"*{name}*" for name in SYNTHETIC})


def beyond_cost(figures):
    fpr, loss, overlap = (figures[name].loc[REAL] for name in ("fpr", "log_loss", "overlap"))
    table = {
        "FPR at `max_fpr=0.05`: mean, %": fpr.mean().round(1),
        "and on the worst set": fpr.max().round(1),
        "log loss": loss.mean().round(3),
        "overlap of two seeds": overlap.mean().round(2),
    }
    return pd.DataFrame(table).loc[["card", "rules", "LightGBM"]].T.astype(object).fillna("")


def fill(page, mark, table):
    rows = [["", *table], ["---", *["---:"] * table.shape[1]], *table.itertuples()]
    text = "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)
    print(text)
    pattern, before = f"(?s)(<!-- {mark} -->\n).*?(<!-- end -->)", page.read_text("utf-8")
    after, n_found = re.subn(pattern, lambda found: f"{found[1]}\n{text}\n{found[2]}", before)
    assert n_found == 1, f"{page} needs the mark {mark!r}"
    page.write_text(after, "utf-8")


def picture(cost, tests):
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    ax = figure.subplots()
    for family, colour in (("card", "#0072b2"), ("rules", "#d55e00")):
        own = tests[[m for m in TITLES if m.startswith(family)]].sort_values().index
        ax.plot(tests[own], cost[own], "o-", color=colour, label=LEGEND[family])
    for method in BY_SET[2:]:
        offset, point = LABEL_OFFSETS.get(method, (0, 7)), (tests[method], cost[method])
        side = "center" if not offset[0] else "left" if offset[0] > 0 else "right"
        ax.plot(*point, "s", color="#555555")
        ax.annotate(method, point, offset, textcoords="offset points", ha=side)
    ax.set(xscale="log", xlabel="Tests to read", ylabel="Held-out cost (lower is better)")
    ax.set_title(f"Means over {len(REAL)} real data sets", loc="left")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.margins(0.08, 0.12)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return figure
