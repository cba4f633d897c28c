"""A file's model or rules, evaluated, with the page that suits them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from evohull.evaluation.evaluate import evaluate
from evohull.evaluation.result import Evaluation
from evohull.evaluation.subject import subject_of
from evohull.menus.menu import Menu
from evohull.models.file import SavedModel
from evohull.report.evaluation_page import evaluation_page
from evohull.report.picker import Picker
from evohull.report.provenance import Provenance
from evohull.report.rule_page import RulePage
from evohull.roc.choice import Choice
from evohull.roc.rates import Source


def evaluated_with_page(
    path: Path,
    saved: SavedModel | None,
    choice: Choice,
    arguments: dict[str, Any],
    dialect: str,
    command: str,
    options: str,
) -> tuple[Evaluation, str]:
    """The rows are read once for both. `saved` is None for written rules.

    `arguments` are those of `evaluate`, and `options` belong in any command that the page gives.
    """
    subject, title = subject_of(saved.model if saved else path, choice), arguments["X"].name
    provenance = Provenance(model_file=path, command=command, origin=subject.origin)
    if saved and saved.parameters:
        provenance = provenance._replace(estimator=saved.estimator, parameters=saved.parameters)
    if saved and isinstance(saved.model, Menu) and not choice.tiers:
        picker = Picker.of(saved.model, choice)
        result = evaluate(replace(subject, others=picker.rules), **arguments)
        page = RulePage(picker, result, Source.GIVEN, provenance)
        return result, page.render(title, dialect, options)
    result = evaluate(subject, **arguments)
    if saved and subject.votes:
        from evohull.estimators.loading import estimator_of  # these load scikit-learn
        from evohull.report.ensemble_page import ensemble_page

        estimator = estimator_of(replace(saved, model=saved.model.narrowed(choice)))
        return result, ensemble_page(estimator, result, Source.GIVEN, provenance, title)
    return result, evaluation_page(result, provenance, title, dialect)
