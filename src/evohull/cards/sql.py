"""A card's points, risk and reasons as SQL."""

from collections.abc import Sequence

from evohull.cards.reasons import Cause
from evohull.rules.conditions import Term
from evohull.rules.export.dialects import dialect_named
from evohull.rules.export.sql import SqlWriter
from evohull.rules.inputs import Inputs


def total_sql(terms: Sequence[Term], inputs: Inputs, dialect: str) -> str:
    return f"(\n  {SqlWriter(inputs, dialect_named(dialect)).total(terms, '  ')}\n)"


def reasons_sql(
    causes: list[Cause],
    inputs: Inputs,
    count: int,
    source: tuple[str, Sequence[str]],
    dialect_name: str,
) -> str:
    """`source` is a table and its id columns. A column's rank counts the columns ahead of it."""
    dialect, (table, ids) = dialect_named(dialect_name), source
    writer, numbers = SqlWriter(inputs, dialect), range(1, len(causes) + 1)
    carried = list(map(dialect.identifier, ids))
    scored, ranked = carried.copy(), carried.copy()
    for n, (terms, alternatives, texts) in zip(numbers, causes, strict=True):
        best = ", ".join(writer.total(each, "    ") for each in alternatives)
        least = ("MIN" if dialect.name == "sqlite" else "LEAST") * (len(alternatives) > 1)
        scored.append(f"{writer.total(terms, '    ')} - {least}({best}) AS cause_points_{n}")
        worded = (
            f"WHEN {writer.write(w, '    ')} THEN {dialect.string(text)}" for w, text in texts
        )
        scored.append(f"CASE {' '.join(worded)} END AS cause_text_{n}")
        ahead = (
            f"CASE WHEN cause_points_{other} {'>=' if other < n else '>'} cause_points_{n}"
            " THEN 1 ELSE 0 END"
            for other in numbers
            if other != n
        )
        counted = f"CASE WHEN cause_points_{n} > 0 THEN {' + '.join(['1', *ahead])} END"
        ranked += f"{counted} AS cause_rank_{n}", f"cause_text_{n}"
    shown = carried.copy()
    for rank in range(1, count + 1):
        cases = " ".join(f"WHEN cause_rank_{n} = {rank} THEN cause_text_{n}" for n in numbers)
        shown.append((f"CASE {cases} END" if cases else "NULL") + f" AS reason_{rank}")
    query = ".".join(map(dialect.identifier, table.split(".")))
    for columns, alias in ((scored, "scored"), (ranked, "ranked")):
        query = f"(\n{_select(columns or ['1'], query)}\n) AS {alias}"
    return _select(shown, query)


def _select(columns: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}"
