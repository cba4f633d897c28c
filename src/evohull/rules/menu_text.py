"""A menu's hull as a table, for a terminal or a notebook."""

from collections.abc import Sequence
from html import escape

import numpy as np

from evohull.rules.rule import Rule

_SHOWN_FPRS = (0.01, 0.05, 0.2)  # the rules nearest to these stand for the rest


def as_text(rules: Sequence[Rule], flag_all: Rule, in_full: bool) -> str:
    rows = [(number, str(rule.n_tests), rule) for number, rule in enumerate(rules, 1)]
    written = (
        f"Rule {place + 1}: {rules[place].views[-1]}\n{rules[place]}"
        for place in (range(len(rules)) if in_full else nearest_to(_SHOWN_FPRS, rules))
    )
    return "\n\n".join([heading("Rules", flag_all), rates_table("tests", rows, flag_all), *written])


def nearest_to(fprs: Sequence[float], rules: Sequence[Rule]) -> list[int]:
    """The places of the rules that come nearest to these false-positive rates."""
    own = np.array([rule.fpr for rule in rules])
    return sorted({int(np.abs(own - fpr).argmin()) for fpr in fprs})


def heading(noun: str, flag_all: Rule) -> str:
    is_weighted = all(rates.weighted for rates in flag_all.views)
    note = " Rates are shares of weight." * is_weighted
    return f"{noun} that flag {flag_all.positive!r}, from the strictest:{note}"


def rates_table(title: str, rows: Sequence[tuple[int, str, Rule]], flag_all: Rule) -> str:
    """Each row has a rule's number, what to put under `title`, and the rule."""
    is_mixed = len({rates.weighted for rates in flag_all.views}) > 1
    sources = [f"  {rates.basis}" if is_mixed else rates.source for rates in flag_all.views]
    lines = [("", "", sources), ("rule", title, ["FPR   recall"] * len(sources))]
    for number, text, rule in rows:
        lines.append((str(number), text, [f"{r.fpr:.1%} {r.tpr:8.1%}" for r in rule.views]))
    width = max(6, *(len(text) for _, text, _ in lines))
    return "\n".join(
        f"{number:>4} {text:>{width}}" + "".join(f"{cell:>24}" for cell in cells)
        for number, text, cells in lines
    )


def as_html(rules: Sequence[Rule], flag_all: Rule) -> str:
    rows = "".join(
        f"<tr><td>{rule.fpr:.1%}</td><td>{rule.tpr:.1%}</td><td>{rule.n_tests}</td>"
        f"<td><pre style='text-align:left'>{escape(str(rule))}</pre></td></tr>"
        for rule in rules
    )
    return (
        f"<table><caption>The hull; rates: {flag_all.rates.basis}</caption>"
        f"<tr><th>FPR</th><th>Recall</th><th>Tests</th><th>Rule</th></tr>{rows}</table>"
    )
