"""A plot of the risks that a model gives, against what happened."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.evaluation.evaluate import evaluate
from evohull.evaluation.result import Evaluation
from evohull.evaluation.tables import WHOLE
from evohull.report.display import Display, in_percent, legend_below
from evohull.report.rendering import MUTED, ORANGE


class CalibrationDisplay(Display):
    """For each band of the score, the share of positives against the mean risk that it was given.

    Parameters
    ----------
    result : Evaluation
        Of a model or a fitted card, on labelled rows.
    source : str, default="rows given"
        What to call those rows.

    Examples
    --------
    >>> from evohull import CHMOGPClassifier
    >>> from evohull.report import CalibrationDisplay
    >>> model = CHMOGPClassifier(max_evaluations=200).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> CalibrationDisplay.from_estimator(model, [[0], [9]], [0, 1]).ax_.get_xlabel()
    'Risk given'
    """

    def __init__(self, result: Evaluation, source: str = "rows given") -> None:
        self.bands, self.source = list(result.tables.calibration([WHOLE])), source
        self._weight = result.tables.measured.weight_name

    @classmethod
    def from_estimator(
        cls, model: Any, X: TableLike, y: Any = None, *, ax: Axes | None = None
    ) -> Self:
        """Plot a fitted model's risks on rows that it has not seen.

        Parameters
        ----------
        model : estimator
            A fitted `HullClassifier`, `ScorecardClassifier` or `CHMOGPClassifier`.
        X : table or LabelledRows
            Held-out rows.
        y : array-like or None, default=None
            Their labels, unless `X` brings them.
        ax : Axes or None, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        Display
            Drawn, with its axes as `ax_` and its figure as `figure_`.

        Examples
        --------
        >>> from evohull import CHMOGPClassifier
        >>> from evohull.report import CalibrationDisplay
        >>> model = CHMOGPClassifier(max_evaluations=200).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
        >>> len(CalibrationDisplay.from_estimator(model, [[0], [9]], [0, 1]).bands)
        2
        """
        return cls(evaluate(model, X, y), "held-out rows").plot(ax)

    def _draw(self, ax: Axes) -> None:
        if not self.bands:
            raise EvohullError("Calibration needs labels, and a model or a fitted card.")
        names = "predicted", "observed", "observed_low", "observed_high"
        given, seen, low, high = np.array([[band[n] for band in self.bands] for n in names])
        top = min(1.05 * max(given.max(), high.max()), 1.02)
        ax.plot([0, top], [0, top], ":", color=MUTED, label="As given")
        ax.vlines(given, low, high, color=ORANGE, linewidth=1)
        label = f"{self.source.capitalize()}, with 95% intervals"
        ax.plot(given, seen, "o", color=ORANGE, markersize=4, label=label)
        share = "Share of positives" + (f", by {self._weight}" if self._weight else "")
        ax.set(xlabel="Risk given", ylabel=share, xlim=(-0.02 * top, top), ylim=(-0.02 * top, top))
        legend_below(ax)
        in_percent(ax)
