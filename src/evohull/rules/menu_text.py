"""A menu's hull as a table, for a terminal or a notebook."""

from collections.abc import Sequence
from html import escape

import numpy as np

from evohull.rules.rule import Rule

_SHOWN_FPRS = (0.01, 0.05, 0.2)  # the rules nearest to these stand for the rest


def as_text(rules: Sequence[Rule], flag_all: Rule, in_full: bool) -> str:
    is_mixed = len({rates.weighted for rates in flag_all.views}) > 1
    sources = [f"  {rates.basis}" if is_mixed else rates.source for rates in flag_all.views]
    lines = [_line("", "", sources), _line("rule", "tests", ["FPR   recall"] * len(sources))]
    for number, rule in enumerate(rules, 1):
        lines.append(_line(number, rule.n_tests, [f"{r.fpr:.1%} {r.tpr:8.1%}" for r in rule.views]))
    fprs = np.array([rule.fpr for rule in rules])
    nearest = sorted({int(np.abs(fprs - fpr).argmin()) for fpr in _SHOWN_FPRS})
    heading = f"Rules that flag {flag_all.positive!r}, from the strictest:"
    if all(rates.weighted for rates in flag_all.views):
        heading += " Rates are shares of weight."
    written = (
        f"Rule {place + 1}: {rules[place].views[-1]}\n{rules[place]}"
        for place in (range(len(rules)) if in_full else nearest)
    )
    return "\n\n".join([heading, "\n".join(lines), *written])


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


def _line(number: object, tests: object, cells: Sequence[str]) -> str:
    return f"{number:>4} {tests:>6}" + "".join(f"{cell:>24}" for cell in cells)
