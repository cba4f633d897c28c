"""Convex hull selection for pymoo, which this module needs."""

from typing import Any

from pymoo.core.survival import Survival

from evohull.search.selection import rank


class HullSurvival(Survival):  # type: ignore[misc]
    """CH-MOGP's Reduce, for problems with two objectives: `NSGA2(survival=HullSurvival())`.

    It suits problems where solutions can be mixed, so that only the front's convex part matters.

    Parameters
    ----------
    sort : str, default="hull-no-redundancy"
        How points are put in levels, as for `CHMOGPClassifier`.
    indicator : str, default="area"
        What decides within the last level, as for `CHMOGPClassifier`.

    Examples
    --------
    >>> from pymoo.algorithms.moo.nsga2 import NSGA2
    >>> from pymoo.optimize import minimize
    >>> from pymoo.problems import get_problem
    >>> from evohull.search.survival import HullSurvival
    >>> algorithm = NSGA2(pop_size=10, survival=HullSurvival())
    >>> len(minimize(get_problem("zdt1"), algorithm, ("n_gen", 3), seed=0).pop)
    10
    """

    def __init__(self, sort: str = "hull-no-redundancy", indicator: str = "area") -> None:
        super().__init__(filter_infeasible=True)
        self._sort, self._indicator = sort, indicator

    def _do(self, problem: Any, pop: Any, *_: Any, n_survive: int, **options: Any) -> Any:
        generator = options.get("random_state")
        seed = 0 if generator is None else int(generator.integers(2**31))
        kept, levels, worths = rank(pop.get("F"), n_survive, self._sort, self._indicator, seed=seed)
        # NSGA-II's tournament reads these two names.
        return pop[kept].set("rank", levels, "crowding", worths)
