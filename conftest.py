"""Settings for the tests and for the docstrings' examples."""

import os
import sys

import pytest

_OPTIONAL = ("EVOHULL_TEST_SPARK", "EVOHULL_TEST_TRINO", "weka")
os.environ.setdefault("SCIPY_ARRAY_API", "1")  # or scikit-learn skips one of its checks


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("EVOHULL_TEST_ALL"):
        pytest.skip("set EVOHULL_TEST_ALL to run this")


@pytest.fixture(autouse=True)
def examples_write_to_a_scratch_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.setenv("MPLBACKEND", "agg")
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With EVOHULL_TEST_ALL set, as in `.ci/run`, a skip is a failure, but for the three above."""
    report = yield
    is_required = not any(name in str(report.longrepr) for name in _OPTIONAL)
    if report.skipped and is_required and os.environ.get("EVOHULL_TEST_ALL"):
        report.outcome, report.longrepr = "failed", f"Skipped, but it must run: {report.longrepr}"
    return report
