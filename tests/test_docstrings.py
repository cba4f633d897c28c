"""Every public class, function and method has a full numpydoc docstring, with an example."""

import inspect
from importlib import import_module

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

PACKAGES = ["evohull", "evohull.report", "evohull.study"]
# What the manual names or a public function returns, but no package exports.
OTHERS = [
    "evohull.evaluation.result.Evaluation",
    "evohull.labelled.rows.LabelledRows",
    "evohull.roc.rates.Rates",
    "evohull.search.selection.rank",
    "evohull.search.survival.HullSurvival",
    "evohull.study.results.StudyResults",
]
# These ask for a summary on its own line, an extended summary and a See Also section.
NOT_OUR_STYLE = {"GL01", "ES01", "SA01"}


def resolved(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def public_paths():
    exported = [f"{name}.{each}" for name in PACKAGES for each in import_module(name).__all__]
    for path in (*exported, *OTHERS):
        yield path
        for name, member in inspect.getmembers(resolved(path), inspect.isroutine):
            is_ours = getattr(member, "__module__", None) or ""
            if is_ours.startswith("evohull") and not name.startswith("_"):
                yield f"{path}.{name}"


@pytest.mark.parametrize("path", list(public_paths()))
def test_a_public_name_is_documented_in_full(path):
    result = validate(path)
    assert [text for code, text in result["errors"] if code not in NOT_OUR_STYLE] == []


@pytest.mark.parametrize("path", list(public_paths()))
def test_a_parameters_default_is_stated(path):
    owner, _, name = path.rpartition(".")
    target = (
        resolved(path) if owner in PACKAGES or path in OTHERS else getattr(resolved(owner), name)
    )
    if inspect.isclass(target) and issubclass(target, Exception):
        return
    stated = {
        name.strip(): parameter.type
        for parameter in NumpyDocString(inspect.getdoc(target))["Parameters"]
        for name in parameter.name.split(",")
    }
    for name, parameter in inspect.signature(target).parameters.items():
        assert parameter.default is parameter.empty or "default=" in stated[name], name
