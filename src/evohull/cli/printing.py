"""Menus, rules and ensembles as text for people and as plain values for `--json`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evohull.cli.inputs import Labelled
from evohull.cli.output import columns
from evohull.rules.menu import Menu
from evohull.rules.rule import Rule

_SHOWN_FPRS = (0.01, 0.05, 0.2)


def menu_summary(menu: Menu, max_tests: int | None = None) -> dict[str, Any]:
    rules = menu.hull(max_tests)
    numbered = [{"number": number, **rule.summary()} for number, rule in enumerate(rules, 1)]
    return {"positive": rules[0].positive, "negative": rules[0].negative, "rules": numbered}


def menu_text(menu: Menu, max_tests: int | None = None, few: bool = False) -> str:
    """A table of the hull, then its rules in full, or `few` of them."""
    rules = menu.hull(max_tests)
    sources = [rates.source for rates in rules[0].views]
    lines = [_line("", "", sources), _line("rule", "tests", ["FPR   recall"] * len(sources))]
    for number, rule in enumerate(rules, 1):
        lines.append(_line(number, rule.n_tests, [f"{r.fpr:.1%} {r.tpr:8.1%}" for r in rule.views]))
    fprs = np.array([rule.fpr for rule in rules])
    shown = (
        sorted({int(np.abs(fprs - fpr).argmin()) for fpr in _SHOWN_FPRS})
        if few
        else range(len(rules))
    )
    heading = f"Rules that flag {rules[0].positive!r}, from the strictest:"
    heading += " Rates are shares of weight." * rules[0].rates.weighted
    in_full = (f"Rule {place + 1}: {rules[place].views[-1]}\n{rules[place]}" for place in shown)
    return "\n\n".join([heading, "\n".join(lines), *in_full])


def rule_text(rule: Rule) -> str:
    rows: list[list[object]] = [
        ["", "FPR (95% interval)", "recall (95% interval)", "precision", "flagged"]
    ]
    for rates in (*rule.evidence, *rule.views[1:]):
        fpr = "{:.1%} ({:.1%} to {:.1%})".format(rates.fpr, *rates.fpr_interval())
        recall = "{:.1%} ({:.1%} to {:.1%})".format(rates.tpr, *rates.tpr_interval())
        rows.append([rates.basis, fpr, recall, f"{rates.precision:.1%}", f"{rates.alert_rate:.1%}"])
    return f"{rule}\n\n{columns(rows, left=1)}"


def ensemble_summary(model: Any, held_out: Labelled | None = None) -> dict[str, Any]:
    front = [{"members": p.size, "selection_accuracy": p.accuracy} for p in model.front_]
    summary = {
        "classes": model.classes_.tolist(),
        "members": list(map(repr, model.members_)),
        "front": front,
    }
    if held_out is not None:
        table, labels, _ = held_out
        for point in front:
            is_right = model.choose(max_members=point["members"]).predict(table) == labels
            point["held_out_accuracy"] = float(is_right.mean())
        recalls = {
            str(label): float(is_right[labels == label].mean()) for label in np.unique(labels)
        }
        summary |= {"held_out_accuracy": float(is_right.mean()), "held_out_recall": recalls}
    return summary


def ensemble_text(summary: dict[str, Any]) -> str:
    titles = ["members", "accuracy, rows that selected it", "accuracy, held-out rows"]
    rows = [
        [size, *(f"{x:.1%}" for x in rest)] for size, *rest in map(dict.values, summary["front"])
    ]
    parts = [
        f"An ensemble of {len(summary['members'])} members for {len(summary['classes'])} classes.",
        columns([titles[: len(rows[0])], *rows]),
    ]
    if recalls := summary.get("held_out_recall"):
        by_class = [[label, f"{recall:.1%}"] for label, recall in recalls.items()]
        parts.append(columns([["class", "recall, held-out rows"], *by_class], left=1))
    return "\n\n".join(parts)


def _line(number: object, tests: object, cells: Sequence[str]) -> str:
    return f"{number:>4} {tests:>6}" + "".join(f"{cell:>24}" for cell in cells)
