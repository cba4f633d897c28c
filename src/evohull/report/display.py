"""What every plot has in common, after scikit-learn's Display classes."""

from typing import Self

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter


class Display:
    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : Axes or None, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        Display
            Drawn, with its axes as `ax_` and its figure as `figure_`.

        Examples
        --------
        >>> from evohull import Rule
        >>> from evohull.report import RuleTreeDisplay
        >>> len(RuleTreeDisplay(Rule.parse("a > 1 OR b > 2")).plot().ax_.texts)
        3
        """
        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        self._draw(ax)
        return self

    def _draw(self, ax: Axes) -> None:
        raise NotImplementedError


def in_percent(ax: Axes, x: bool = True) -> None:
    for axis in (ax.yaxis, ax.xaxis)[: 1 + x]:
        axis.set_major_formatter(PercentFormatter(1))
