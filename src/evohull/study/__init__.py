"""Comparisons of methods on data sets, under one protocol."""

from evohull.study.outputs import write_outputs
from evohull.study.plan import Method, Study
from evohull.study.presets import read_study
from evohull.study.runner import run_study

__all__ = ["Method", "Study", "read_study", "run_study", "write_outputs"]
