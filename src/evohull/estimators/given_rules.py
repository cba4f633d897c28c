"""The user's own rules in a fit. From here on, their columns are read as the fit reads them."""

import warnings
from dataclasses import replace

from evohull.errors import EvohullError, option
from evohull.estimators.search_classifier import check_markers
from evohull.fitting.training import Training
from evohull.rules.conditions import Condition, Lottery, tests_in
from evohull.rules.evaluate import Evaluator
from evohull.rules.inputs import Inputs
from evohull.rules.rule import Rule
from evohull.rules.rule_files import flagging
from evohull.rules.text import one_line
from evohull.table.formats import marker_values
from evohull.table.schema import Schema
from evohull.table.table import as_table


def starting_condition(given: Rule, training: Training, max_tests: int) -> Condition:
    rule = _adopted(given, training, "starting").simplify()
    if rule.n_tests > max_tests:
        raise EvohullError(
            f"A starting rule has {rule.n_tests} tests. Raise {option('max_tests')} to that."
        )
    return rule.condition


def kept_rule(given: Rule, training: Training) -> Rule:
    """As it was written. The fit's markers must not take away a row that it flags today."""
    rule = _adopted(given, training, "kept")
    for test in tests_in(rule.condition):
        field = training.schema[test.column]
        own = given.inputs.fields[test.column].format.missing
        markers = replace(
            field.format, missing=tuple(m for m in field.format.missing if m not in own)
        )
        if isinstance(test, Lottery) or not markers.missing:
            continue
        values = marker_values(field.kind, markers) if field.kind.is_ordered else markers.missing  # type: ignore[union-attr]
        table = Inputs.of([test], Schema()).read(as_table({test.column: [*values, None]}))
        *as_values, as_missing = Evaluator(table).holds(test)
        if any(as_values) and not as_missing:
            raise EvohullError(
                f"The fit takes {markers.missing[0]!r} as missing, so the kept test "
                f"{one_line(test)} would stop passing it. Add (or missing) to the test, or else "
                f"WITH '{markers.missing[0]}' AS MISSING to the rule."
            )
    return rule


def _adopted(given: Rule, training: Training, adjective: str) -> Rule:
    rule = flagging(given, training.positive, training.negative)
    check_markers(rule.inputs, training, f"A {adjective} rule")
    rule = replace(rule, schema=training.schema, has_labels=False)
    if not rule.flags(training.rows.table).any():
        message = f"This {adjective} rule flags no training row: {one_line(rule.condition)}"
        warnings.warn(message, stacklevel=6)
    return rule
