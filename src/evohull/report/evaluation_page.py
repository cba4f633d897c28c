"""The page for a decision that is chosen already: written rules, a policy or a card."""

from evohull.evaluation.result import Evaluation
from evohull.evaluation.text.sections import Sections
from evohull.report.calibration_display import CalibrationDisplay
from evohull.report.provenance import Provenance
from evohull.report.rendering import chart, render
from evohull.roc.rates import Source
from evohull.rules.rule import as_written


def evaluation_report(
    result: Evaluation,
    *,
    dialect: str = "duckdb",
    title: str = "Evaluation",
    command: str | None = None,
) -> str:
    """Write an evaluation as a page, with its SQL and its provenance.

    Parameters
    ----------
    result : Evaluation
        From `evaluate`.
    dialect : str, default="duckdb"
        Of the SQL that is shown.
    title : str, default="Evaluation"
        Of the page.
    command : str or None, default=None
        What repeats the work.

    Returns
    -------
    str
        One HTML file, which fetches nothing.

    Examples
    --------
    >>> from evohull import evaluate
    >>> from evohull.report import evaluation_report
    >>> "Provenance" in evaluation_report(evaluate("age < 30", {"age": [25, 40]}, [1, 0]))
    True
    """
    return evaluation_page(result, Provenance(command=command), title, dialect)


def evaluation_page(result: Evaluation, provenance: Provenance, title: str, dialect: str) -> str:
    subject, current = result.tables.subject, result.tables.measured.current
    sections, calibration = Sections(result.tables, Source.GIVEN), CalibrationDisplay(result)
    exported = subject.decision or subject.card
    return render(
        "evaluation.html",
        title=title,
        subject=subject,
        about_the_rows=sections.about_the_rows,
        sections=list(sections.all()),
        current_rule=current and as_written(current),
        charts={"Calibration": chart(calibration.plot)} if calibration.bands else {},
        sql=exported and exported.to_sql(dialect),
        dialect=dialect,
        provenance=list(provenance.entries(result, Source.GIVEN)),
    )
