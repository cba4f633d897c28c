"""Settings for the tests and for the docstrings' examples."""

import os

import pytest

_OPTIONAL = ("EVOHULL_TEST_SPARK", "Weka")


@pytest.fixture(autouse=True)
def examples_write_to_a_scratch_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.setenv("MPLBACKEND", "agg")
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With EVOHULL_TEST_ALL set, as in `.ci/run`, a skip is a failure, but for Spark and Weka."""
    report = yield
    is_required = not any(name in str(report.longrepr) for name in _OPTIONAL)
    if report.skipped and is_required and os.environ.get("EVOHULL_TEST_ALL"):
        report.outcome, report.longrepr = "failed", f"Skipped, but it must run: {report.longrepr}"
    return report
