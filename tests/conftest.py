import signal
import sys
import warnings
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from samples import payments

from evohull import HullClassifier

# A shell starts background jobs with Ctrl-C ignored, and the tests of it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def fitted():
    """A default model of the payments, with its rows. Tests must not change it."""
    X, y = payments(1500)
    return HullClassifier().fit(X, y), X, y


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, in an empty folder."""
    from evohull.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["evohull", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop, warnings.catch_warnings():
            main()
        out, err = capfd.readouterr()
        assert (stop.value.code or 0) == status, err
        return SimpleNamespace(out=out, err=err)

    return run
