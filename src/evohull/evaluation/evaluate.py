"""`evaluate`: from what the user gives to one pass over the rows."""

from collections.abc import Mapping
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from evohull.arrays import TableLike
from evohull.errors import EvohullError, option, suggestion
from evohull.evaluation.batches import ROLE_KINDS, Rows, rows_in_memory
from evohull.evaluation.measurement import Measurement
from evohull.evaluation.result import Evaluation
from evohull.evaluation.subject import Subject, current_of, how_to_fit_a_card, subject_of
from evohull.evaluation.tables import Tables
from evohull.evaluation.truth import truth_for
from evohull.labelled.labels import Label
from evohull.labelled.origin import FileLayout
from evohull.labelled.rows import LabelledRows
from evohull.menus.tiers import tier_choice
from evohull.roc.choice import Choice
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule
from evohull.rules.rule_files import flagging, for_schema, joint_schema, with_names
from evohull.saving import check_outputs
from evohull.table.files.options import ReadOptions
from evohull.table.reading import listed, read


def evaluate(
    subject: Any,
    X: TableLike,
    y: Any = None,
    sample_weight: Any = None,
    *,
    counts: Any = None,
    groups: Any = None,
    by: Any = None,
    reference: object = None,
    against: Any = None,
    positive: Label | None = None,
    swaps: str | PathLike[str] | None = None,
    ids: list[str] | tuple[str, ...] = (),
    **options: Any,
) -> Evaluation:
    """Measure a model, a rule, a list of rules, a card or a policy on some rows.

    `y`, `sample_weight`, `counts`, `groups` and `by` are each the values, or the name of a column
    of `X`. For a file they are names, and by default those that the model was fitted with.

    Parameters
    ----------
    subject : estimator, Rule, list of Rule, Card, Policy, str or path
        Rules, cards and policies may be given as text. A path is of a model file, or of such text.
    X : table, LabelledRows or path
        The rows. A file is streamed, so it may be larger than memory.
    y : array-like, str or None, default=None
        The labels. Without any, there are still alert rates, overlaps and drift.
    sample_weight : array-like, str or None, default=None
        How much each row matters. Figures then come by case and by weight.
    counts : array-like, str or None, default=None
        How many cases each row stands for.
    groups : array-like, str or None, default=None
        Which rows belong together, as one patient's do. Intervals allow for that.
    by : array-like, str or None, default=None
        What to break the figures down by. A column of dates takes a period, as in "opened:month":
        day, week, month, quarter or year.
    reference : value or None, default=None
        The group that ratios are to. By default it is the largest, or the first full period.
    against : Rule, list of Rule, Policy, estimator, str, path or None, default=None
        The current rule, to give the swap set with. From a model, it is chosen as the subject is.
    positive : label or None, default=None
        The label that written rules flag. By default their own, or yes, or a clearly rarer one.
    swaps : path or None, default=None
        For a file: where to write the rows of the swap set, with a column `change`.
    ids : sequence of str, default=()
        The columns to write there. By default it is all of them.
    **options
        Those of `choose`, or `rule`, `max_members` or a policy's `tiers`, to pick from a model.
        Those of `read_table`, that say how the data is written.

    Returns
    -------
    Evaluation
        To print, or to take tables from.

    Examples
    --------
    >>> from evohull import evaluate
    >>> X = {"amount": [950, 20, 990, 400], "fraud": ["yes", "no", "no", "yes"]}
    >>> result = evaluate("amount >= 900", X, "fraud", against="amount >= 980")
    >>> result.to_frame()[["rule", "recall", "precision"]].values.tolist()
    [['rule', 0.5, 0.5], ['current rule', 0.0, 0.0]]
    """
    choice, reading = _sorted_out(options)
    is_file = isinstance(X, str | PathLike)
    if not (is_file or reading == ReadOptions() or isinstance(X, LabelledRows)):
        X = read(X, reading)
    subject = subject_of(subject, choice)
    subject, current = (
        _with_current(subject, against, choice) if against is not None else (subject, None)
    )
    inputs = _inputs(subject, current)
    score = subject.scorer.inputs if subject.scorer else None
    roles = dict(zip(ROLE_KINDS, (y, sample_weight, counts, groups, by), strict=True))
    if reference is not None and by is None:
        raise EvohullError(f"{option('reference')} needs {option('by')}.")
    if (swaps and not (is_file and current and subject.whole)) or (ids and not swaps):
        raise EvohullError(
            f"{option('ids')} needs {option('swaps')}, and that needs a file of rows, one chosen "
            f"rule, and {option('against')}."
        )

    def measured(rows: Rows) -> Evaluation:
        truth = truth_for(subject, rows.labels, positive)
        measurement = Measurement(subject, current, truth, rows, keeps_swaps=not is_file)
        return Evaluation(Tables(measurement, reference), Path(X) if is_file else None)

    if not is_file:
        table = X.table if isinstance(X, LabelledRows) else X
        features = subject.features(table) if subject.features else None
        return measured(rows_in_memory(X, features, roles, inputs, score))
    if subject.features:
        raise EvohullError("Your own classifiers take a table, not a file. Load it first.")
    if not all(isinstance(name, str | None) for name in roles.values()):
        raise EvohullError("For a file, give the names of its columns, and not their values.")
    check_outputs([Path(swaps) if swaps else None], [Path(X)])

    def from_file(reading: ReadOptions) -> Evaluation:
        from evohull.evaluation.file_batches import rows_in_file  # these load DuckDB
        from evohull.evaluation.swap_file import write_swaps
        from evohull.table.files.data_file import open_data

        with open_data(X, reading, [*inputs.fields, *filter(None, roles.values())]) as file:
            n_flags = len(subject.measured) + sum(map(len, inputs.named.values()))
            result = measured(rows_in_file(file, roles, subject.origin, inputs, score, n_flags))
            if swaps and current and subject.whole:
                write_swaps(file, subject.rules[subject.whole], current, listed(ids), Path(swaps))
            return result

    layout = subject.origin.layout if subject.origin else FileLayout()
    return layout.try_reading(X, reading, from_file)


def _sorted_out(options: dict[str, Any]) -> tuple[Choice, ReadOptions]:
    choosing, reading = ({field.name for field in fields(kind)} for kind in (Choice, ReadOptions))
    if unknown := options.keys() - choosing - reading:
        name = min(unknown)
        raise TypeError(
            f"evaluate has no argument {name!r}. {suggestion(name, choosing | reading)}"
        )
    choice = Choice(**{name: options[name] for name in options.keys() & choosing})
    if choice.tiers:
        tiers = {action: tier_choice(action, own) for action, own in choice.tiers.items()}
        choice = replace(choice, tiers=tiers)
    return choice, ReadOptions(**{name: options[name] for name in options.keys() & reading})


def _with_current(subject: Subject, against: Any, choice: Choice) -> tuple[Subject, Rule]:
    """The current rule has the subject's labels, and reads their common columns as it does."""
    if subject.votes:
        raise EvohullError("A current rule is compared with rules, not with an ensemble.")
    current = current_of(against, choice)
    if current.whole is None:
        cure = how_to_fit_a_card()
        raise EvohullError(
            f"{option('against')} takes one decision, or a model and a budget or cost that picks "
            "from both." + f" Make a model of the card with {cure}." * (current.kind == "card")
        )
    negative, positive = subject.classes
    rule = replace(flagging(current.rules[current.whole], positive, negative), has_labels=False)
    if subject.is_fitted:
        rule = for_schema(rule, next(iter(subject.rules.values())).schema)
    if subject.actions and current.actions:
        names = [*rule.columns, *subject.inputs.fields]
        before = {action: with_names(current.rules[action], names) for action in current.actions}
        subject = replace(subject, current_actions=before)
    return subject, rule


def evaluate_rules(model: Any, rules: Mapping[str, Rule], X: TableLike, y: Any) -> Evaluation:
    """Any of a model's rules, and not just those on its hull."""
    return evaluate(replace(subject_of(model, Choice()), others=rules), X, y)


def _inputs(subject: Subject, current: Rule | None) -> Inputs:
    if current is None:
        return subject.inputs
    rules = [current, *subject.measured.values(), *subject.current_actions.values()]
    return Inputs.of((rule.condition for rule in rules), joint_schema(rules))
