"""A plot of one rule."""

from typing import Self, assert_never

from matplotlib.axes import Axes

from evohull.report.display import Display
from evohull.report.rendering import FAINT, INK, TEAL
from evohull.rules.conditions import (
    Among,
    AtLeast,
    Compare,
    Condition,
    If,
    Lottery,
    Missing,
    Points,
    depth,
    parts_of,
    tests_in,
)
from evohull.rules.rule import Rule
from evohull.rules.text import one_line

_ROOM_FOR_TESTS = 2.5  # in levels


class RuleTreeDisplay(Display):
    """A rule drawn as a tree, from its verdict on the left to its tests on the right.

    Parameters
    ----------
    rule : Rule
        The rule to draw.

    Examples
    --------
    >>> from evohull import Rule
    >>> from evohull.report import RuleTreeDisplay
    >>> RuleTreeDisplay(Rule.parse("a > 1 AND b > 2")).plot().ax_.texts[-1].get_text()
    'all of'
    """

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    @classmethod
    def from_rule(cls, rule: Rule, *, ax: Axes | None = None) -> Self:
        """Draw a rule.

        Parameters
        ----------
        rule : Rule
            The rule to draw.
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
        >>> RuleTreeDisplay.from_rule(Rule.parse("a > 1")).ax_.texts[0].get_text()
        'a > 1'
        """
        return cls(rule).plot(ax)

    def _draw(self, ax: Axes) -> None:
        condition = self.rule.condition
        self._next_row = 0
        self._draw_part(ax, condition, 0, "")
        n_rows = max(len(list(tests_in(condition))), 1)
        ax.set(xlim=(-0.1, depth(condition) + _ROOM_FOR_TESTS), ylim=(n_rows - 0.4, -0.6))
        ax.set_title(f"{self.rule.positive!r} if", loc="left", parse_math=False)
        ax.set_axis_off()

    def _draw_part(self, ax: Axes, part: Condition, level: int, role: str) -> float:
        """Returns the part's height: a test takes the next row, and the rest centre on theirs."""
        if parts := parts_of(part):
            pairs = zip(parts, _roles(part), strict=True)
            heights = [self._draw_part(ax, child, level + 1, role) for child, role in pairs]
            height, ink, fill = (heights[0] + heights[-1]) / 2, "white", TEAL
            for end in heights:
                xs = [level, level + 0.88, level + 0.88, level + 1]
                ax.plot(xs, [height, height, end, end], color=FAINT, zorder=1)
        else:
            height, ink, fill = self._next_row, INK, "#eef4f4"
            self._next_row += 1
        box = {"boxstyle": "round,pad=0.3", "facecolor": fill, "edgecolor": "none"}
        text = role + _heading(part)
        ax.text(level, height, text, color=ink, va="center", size=9, bbox=box, parse_math=False)
        return height


def _roles(part: Condition) -> list[str]:
    if isinstance(part, Points):
        return [f"{points:+}  " for points in part.points]
    return ["if ", "then ", "else "] if isinstance(part, If) else [""] * len(parts_of(part))


def _heading(part: Condition) -> str:
    match part:
        case AtLeast(k):
            return "all of" if part.is_and else "any of" if part.is_or else f"at least {k} of"
        case Points(k):
            return f"{k} points of"
        case If():
            return "depends"
        case bool() | Compare() | Among() | Missing() | Lottery():
            return one_line(part)
        case _:
            assert_never(part)
