"""Studies from TOML files, and the two papers' protocols."""

import runpy
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from evohull.errors import EvohullError
from evohull.search.paper.algorithms import ALGORITHMS
from evohull.study.known import KNOWN
from evohull.study.plan import Method, Study

_QUICK_SETS = ["australian", "bcw", "house-votes", "ionosphere", "monks-3", "pima", "sonar", "wdbc"]
_Budget = int | str | dict[str, int]


class _MethodTable(msgspec.Struct, forbid_unknown_fields=True):
    name: str | None = None
    estimator: str | None = None
    selection: str | None = None
    parameters: dict[str, Any] = {}
    evaluations: _Budget | None = None


class _StudyFile(msgspec.Struct, forbid_unknown_fields=True):
    preset: str | None = None
    datasets: list[str] | None = None
    methods: dict[str, _MethodTable] = {}
    data: str | None = None
    repeats: int | None = None
    folds: int | None = None
    evaluations: _Budget | None = None
    seed: int | None = None
    splits: dict[str, tuple[str, float]] | None = None
    complete_rows: bool | None = None


def read_study(source: str | Path, quick: bool = False) -> Study:
    """Read a study file, or give one of the papers' studies.

    Parameters
    ----------
    source : str or path
        "ch-mogp", "mogaec", or a TOML file. A file runs the code that it names.
    quick : bool, default=False
        Use one repeat, and cut a preset to a few minutes.

    Returns
    -------
    Study
        For `run_study`.

    Examples
    --------
    >>> from evohull.study import read_study
    >>> read_study("ch-mogp").repeats
    20
    """
    if source in _PRESETS:
        return _PRESETS[str(source)](quick)
    path = Path(source)
    try:
        file = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=_StudyFile)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise EvohullError(f"{path} is not a study file: {error}") from None
    given = {key: value for key, value in msgspec.structs.asdict(file).items() if value is not None}
    given["methods"] = {label: _method(label, t, path.parent) for label, t in file.methods.items()}
    if file.data:
        given["data"] = path.parent / file.data
    if (name := given.pop("preset", None)) is None:
        study = Study(**{"datasets": [], **given})
        return replace(study, repeats=1) if quick else study
    if name not in _PRESETS:
        raise EvohullError(f"Unknown preset {name!r}. There are: {', '.join(_PRESETS)}.")
    preset = _PRESETS[name](quick)
    return replace(preset, **{**given, "methods": {**preset.methods, **given["methods"]}})


def _method(label: str, table: _MethodTable, folder: Path) -> Method:
    if sum(map(bool, (table.name, table.estimator, table.selection))) > 1:
        raise EvohullError(f"Method {label!r} takes only one of name, estimator and selection.")
    learner = table.name or label
    if table.estimator:
        return Method(_imported(table.estimator, folder)(**table.parameters))
    if table.selection:
        learner = _imported(table.selection, folder)
    return Method(learner, table.parameters, table.evaluations)


def _imported(reference: str, folder: Path) -> Any:
    """`module:name`, or `file.py:name` beside the study, whose code then travels to the workers."""
    home, _, name = reference.rpartition(":")
    try:
        if home.endswith(".py"):
            return runpy.run_path(str(folder / home))[name]
        return getattr(import_module(home), name)
    except (ImportError, AttributeError, KeyError, ValueError) as error:
        raise EvohullError(
            f"Cannot find {reference!r} ({error}). Write module:name or file.py:name."
        ) from None


def _ch_mogp(quick: bool) -> Study:
    large = Method("ch-mogp", {"population_size": 100}, "table-13")
    others = {name: name for name in ("c4.5", "naive-bayes", "prie")}
    return Study(
        datasets=_QUICK_SETS if quick else [name for name, known in KNOWN.items() if known.table_3],
        methods={**{name: name for name in ALGORITHMS}, "ch-mogp-100": large, **others},
        repeats=1 if quick else 20,
        evaluations="table-3",
    )


def _mogaec(quick: bool) -> Study:
    """The paper gives no split for tic-tac-toe or heart disease, so they take its first, 70%."""
    splits = {
        "bcw-70": ("bcw", 477 / 683),
        "bcw-48": ("bcw", 327 / 683),
        "iris": ("iris", 0.5),
        "tic-tac-toe": ("tic-tac-toe", 0.7),
        "heart-cleveland": ("heart-cleveland", 0.7),
        "pima": ("pima", 450 / 768),
    }
    published = {"as_published": True}
    methods = {name: Method(name, published) for name in ("mogaec", "pope-gp")}
    methods["our-defaults"] = Method("mogaec")
    return Study(
        datasets=[], splits=splits, methods=methods, repeats=3 if quick else 20, complete_rows=True
    )


_PRESETS = {"ch-mogp": _ch_mogp, "mogaec": _mogaec}
