"""A menu's hull as a table, for a terminal or a notebook."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from evohull.roc.rates import Rates
from evohull.rules.rule import Rule, as_written

if TYPE_CHECKING:
    from evohull.menus.menu import Menu

_SHOWN_FPRS = (0.01, 0.05, 0.2)  # the rules nearest to these stand for the rest


def as_text(menu: "Menu", in_full: bool) -> str:
    rules = menu.hull()
    columns = {"added tests" if menu.kept else "tests": [str(r.added.n_tests) for r in rules]}
    if menu.column_costs:
        columns["cost"] = [f"{menu.cost_of(rule):g}" for rule in rules]
    blocks = [heading("Rules", menu), rates_table(menu, rules, columns)]
    if menu.kept:
        blocks.append("\n".join(["Every rule starts with these:", *map(as_written, menu.kept)]))
    for rule in rules if in_full else nearest_to(_SHOWN_FPRS, rules):
        blocks.append(f"Rule {menu.numbers[rule.condition]}: {rule.views[-1]}\n{_written(rule)}")
    return "\n\n".join(blocks)


def nearest_to(fprs: Sequence[float], rules: Sequence[Rule]) -> list[Rule]:
    """The rules that come nearest to these false-positive rates."""
    own = np.array([rule.fpr for rule in rules])
    return [rules[place] for place in sorted({int(np.abs(own - fpr).argmin()) for fpr in fprs})]


def heading(noun: str, menu: "Menu") -> str:
    is_weighted = all(rates.weighted for rates in menu.flag_all.views)
    note = " (rates are shares of weight, and alerts of cases)" * is_weighted
    return f"{noun} that flag {menu.positive!r}, from the strictest{note}:"


def rates_table(menu: "Menu", rules: Sequence[Rule], columns: Mapping[str, Sequence[str]]) -> str:
    """Each rule's number, its cells in `columns`, and its rates."""
    views = menu.flag_all.views
    is_mixed = len({rates.weighted for rates in views}) > 1
    lines = ["    ", "rule", *(f"{menu.numbers[rule.condition]:>4}" for rule in rules)]
    cells = [
        (max(7, *(1 + len(text) for text in (title, *texts))), ["", title, *texts])
        for title, texts in columns.items()
    ]
    for place, view in enumerate(views):
        source = f"  {view.basis}" if is_mixed else view.source
        titles = "FPR   recall" + "   alerts" * bool(view.by_case)
        figures = [source, titles, *(_figures(rule.views[place]) for rule in rules)]
        cells.append((max(24, len(source), len(titles) + 6), figures))
    for width, texts in cells:
        lines = [line + text.rjust(width) for line, text in zip(lines, texts, strict=True)]
    return "\n".join(lines)


def as_html(menu: "Menu") -> str:
    rows = "".join(
        f"<tr><td>{rule.fpr:.1%}</td><td>{rule.tpr:.1%}</td><td>{rule.n_tests}</td>"
        f"<td><pre style='text-align:left'>{escape(_written(rule))}</pre></td></tr>"
        for rule in menu.hull()
    )
    return (
        f"<table><caption>The hull; rates: {menu.flag_all.rates.basis}</caption>"
        f"<tr><th>FPR</th><th>Recall</th><th>Tests</th><th>Rule</th></tr>{rows}</table>"
    )


def _figures(rates: Rates) -> str:
    alerts = f" {rates.by_case.alert_rate:8.1%}" if rates.by_case else ""
    return f"{rates.fpr:.1%} {rates.tpr:8.1%}{alerts}"


def _written(rule: Rule) -> str:
    if rule.kept is None:
        return str(rule)
    return f"The kept rules, or:\n{rule.added}" if rule.added.condition else "The kept rules alone."
