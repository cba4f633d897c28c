"""A card's reasons as SQL."""

from evohull.cards.reasons import Cause
from evohull.rules.export.query import SqlExport


def reasons_sql(causes: list[Cause], count: int, export: SqlExport) -> str:
    """A column's rank counts the columns ahead of it."""
    writer, dialect, numbers = export.writer, export.dialect, range(1, len(causes) + 1)
    scored, ranked, shown = {}, {}, {}
    for n, (terms, alternatives, texts) in zip(numbers, causes, strict=True):
        best = ", ".join(writer.total(each, "  ") for each in alternatives)
        least = ("MIN" if dialect.name == "sqlite" else "LEAST") * (len(alternatives) > 1)
        scored[f"cause_points_{n}"] = f"{writer.total(terms, '  ')} - {least}({best})"
        worded = (f"WHEN {writer.write(w, '  ')} THEN {dialect.string(text)}" for w, text in texts)
        scored[f"cause_text_{n}"] = f"CASE {' '.join(worded)} END"
        ahead = (
            f"CASE WHEN cause_points_{other} {'>=' if other < n else '>'} cause_points_{n}"
            " THEN 1 ELSE 0 END"
            for other in numbers
            if other != n
        )
        rank = " + ".join(["1", *ahead])
        ranked[f"cause_rank_{n}"] = f"CASE WHEN cause_points_{n} > 0 THEN {rank} END"
    for place in range(1, count + 1):
        cases = " ".join(f"WHEN cause_rank_{n} = {place} THEN cause_text_{n}" for n in numbers)
        shown[f"reason_{place}"] = f"CASE {cases} END" if cases else "NULL"
    about = "Each row's reasons, from the weightiest."
    return export.query({"scored": scored, "ranked": ranked}, shown, about, needs_ids=True)
