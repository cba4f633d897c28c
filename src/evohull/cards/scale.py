"""A card's points on another scale, such as the credit convention, where more is safer."""

from math import log
from typing import NamedTuple

from evohull.cards.risks import Risks
from evohull.errors import EvohullError


class Scale(NamedTuple):
    """A score is `base + unit * points`. One unit serves all bands, so rows keep their order."""

    base: int = 0
    unit: float = 1

    @classmethod
    def of_credit(cls, risks: Risks, score: float, odds: float, doubling: float) -> "Scale":
        if not (abs(score) < 1e9 and 0 < odds < 1e9 and 1 <= doubling < 1e6):
            raise EvohullError(
                "A scale needs a finite score, odds above 0, and 1 or more points to double them."
            )
        factor = doubling / log(2)
        base = round(score - factor * (risks.intercept + log(odds)))
        unit = factor * risks.slope
        return cls(base, -max(round(unit, 2) if unit >= 1 else float(f"{unit:.3g}"), 1e-6))

    def of_total(self, points: int) -> float:
        return round(self.base + self.unit * points, 6)

    def of_part(self, points: int) -> float:
        return round(self.unit * points, 6) + 0  # and never -0


OWN_POINTS = Scale()
