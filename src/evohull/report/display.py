"""What every plot has in common, after scikit-learn's Display classes."""

from textwrap import fill
from typing import Self

from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

_LABEL_WIDTH = 26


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
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def legend_below(ax: Axes) -> None:
    """Anywhere within the axes, it could cover a curve."""
    lines = [line for line in ax.lines if not str(line.get_label()).startswith("_")]
    labels = [fill(str(line.get_label()), _LABEL_WIDTH) for line in lines]
    n_columns = 2 if max(map(len, labels), default=0) > 8 else 5
    shift = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    place = {"bbox_to_anchor": (0.5, 0), "bbox_transform": shift}
    ax.legend(lines, labels, ncols=n_columns, loc="upper center", fontsize="small", **place)
