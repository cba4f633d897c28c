"""Plots of an ensemble."""

from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evohull.arrays import TableLike
from evohull.errors import EvohullError
from evohull.report.display import Display, in_percent, legend_below
from evohull.report.rendering import MUTED, ORANGE, SERIES_COLOURS

_HISTORY_LABELS = {
    "class_accuracy": "Mean accuracy, fitness rows",
    "class_share": "Members most sensitive to the class",
    "class_quota": "Places due to the class (Eq. 4)",
    "accuracy": "Mean accuracy on the fitness rows",
    "entropy": "Entropy on the fitness rows (Eq. 3)",
}


class FrontDisplay(Display):
    """Accuracy against the number of members.

    Parameters
    ----------
    sizes : list of int
        The number of members in each ensemble.
    selecting : list of float
        Each one's accuracy on the rows that selected it.
    held_out : list of float
        Its accuracy on held-out rows. This may be empty.
    source : str, default="held-out rows"
        What to call those rows.

    Examples
    --------
    >>> from evohull.report import FrontDisplay
    >>> len(FrontDisplay([1, 3], [0.9, 0.95], [0.88, 0.91]).plot().ax_.lines)
    2
    """

    def __init__(
        self,
        sizes: list[int],
        selecting: list[float],
        held_out: list[float],
        source: str = "held-out rows",
    ) -> None:
        self.source = source
        self.sizes, self.selecting, self.held_out = sizes, selecting, held_out

    @classmethod
    def from_estimator(
        cls, model: Any, X: TableLike = None, y: Any = None, *, ax: Axes | None = None
    ) -> Self:
        """Plot the ensembles of each size that a fitted model offers.

        Parameters
        ----------
        model : estimator
            A fitted `MOGAECClassifier` or `EnsembleSelector`.
        X : table or None, default=None
            Held-out rows.
        y : array-like or None, default=None
            Their labels.
        ax : Axes or None, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        Display
            Drawn, with its axes as `ax_` and its figure as `figure_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from evohull import MOGAECClassifier
        >>> from evohull.report import FrontDisplay
        >>> model = MOGAECClassifier(n_generations=2).fit(*load_iris(return_X_y=True))
        >>> FrontDisplay.from_estimator(model).sizes[0]
        1
        """
        sizes = [point.size for point in model.front_]
        held_out = [] if X is None else [model.choose(max_members=n).score(X, y) for n in sizes]
        return cls(sizes, [point.accuracy for point in model.front_], held_out).plot(ax)

    def _draw(self, ax: Axes) -> None:
        ax.plot(self.sizes, self.selecting, "o-", color=MUTED, label="Rows that selected it")
        if self.held_out:
            ax.plot(self.sizes, self.held_out, "o-", color=ORANGE, label=self.source.capitalize())
        ax.set(xlabel="Members", ylabel="Accuracy")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        legend_below(ax)
        in_percent(ax, x=False)


class EnsembleHistoryDisplay(Display):
    """One entry of `history_` by generation, as in the MOGAEC paper's Figures 1 and 2.

    Parameters
    ----------
    values : array-like
        A row for each generation, and a column for each line.
    what : str
        The entry's name, as for `from_estimator`.
    labels : list of str
        Of the lines.

    Examples
    --------
    >>> from evohull.report import EnsembleHistoryDisplay
    >>> EnsembleHistoryDisplay([0.7, 0.8], "accuracy", ["mine"]).plot().ax_.get_xlabel()
    'Generation'
    """

    def __init__(self, values: Any, what: str, labels: list[str]) -> None:
        self.values, self.what, self.labels = np.reshape(values, (len(values), -1)), what, labels

    @classmethod
    def from_estimator(
        cls, model: Any, what: str = "class_accuracy", *, ax: Axes | None = None
    ) -> Self:
        """Plot how a fitted ensemble's members evolved.

        Parameters
        ----------
        model : MOGAECClassifier
            Fitted.
        what : str, default="class_accuracy"
            "class_accuracy", "class_share" or "class_quota", with a line for each class; or
            "accuracy" or "entropy".
        ax : Axes or None, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        Display
            Drawn, with its axes as `ax_` and its figure as `figure_`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from evohull import MOGAECClassifier
        >>> from evohull.report import EnsembleHistoryDisplay
        >>> model = MOGAECClassifier(n_generations=2).fit(*load_iris(return_X_y=True))
        >>> EnsembleHistoryDisplay.from_estimator(model).labels
        ['0', '1', '2']
        """
        if what not in _HISTORY_LABELS:
            raise EvohullError(f"The history has {', '.join(_HISTORY_LABELS)}, not {what!r}.")
        labels = list(map(str, model.classes_)) if what.startswith("class") else [model.strategy]
        return cls(model.history_[what], what, labels).plot(ax)

    def _draw(self, ax: Axes) -> None:
        for series, label in zip(self.values.T, self.labels, strict=True):
            ax.plot(series, color=SERIES_COLOURS[len(ax.lines) % len(SERIES_COLOURS)], label=label)
        ax.set(xlabel="Generation", ylabel=_HISTORY_LABELS[self.what])
        legend_below(ax)
