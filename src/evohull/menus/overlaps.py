"""How much any two of a menu's rules flag in common, so that tiers can be rated without rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Floats
from evohull.errors import EvohullError
from evohull.roc.outcomes import Outcomes
from evohull.rules.conditions import Condition
from evohull.rules.evaluate import Evaluator
from evohull.table.table import Table

MOST_RULES = 1000
_ALL = 2**16 - 1


@dataclass(frozen=True, eq=False)
class Overlaps:
    """For each pair of rules, the part of the smaller one's flags that the other has too."""

    conditions: tuple[Condition, ...]
    parts: NDArray[np.uint16]  # out of _ALL, by each of `Rates.shares`, then by the two rules

    @classmethod
    def of(
        cls,
        conditions: Sequence[Condition],
        table: Table,
        outcomes: Outcomes,
        prior_rows: float = 0,
    ) -> "Overlaps | None":
        """A class borrows `prior_rows` from both, for rules that flag next to none of it."""
        if len(conditions) > MOST_RULES:
            return None
        both = np.zeros((len(outcomes.row_shares), len(conditions), len(conditions)))
        for rows, block in table.blocks():
            flags = np.array(list(map(Evaluator(block).holds, conditions)))
            for total, shares in zip(both, outcomes.row_shares[:, rows], strict=True):
                own = flags.compress(shares > 0, axis=1) * np.sqrt(shares[shares > 0], dtype="f4")
                total += own @ own.T
        both *= np.resize(outcomes.sizes, len(both))[:, None, None]
        pooled = both.sum(axis=0) / (_smaller(both.sum(axis=0, keepdims=True))[0] + 1e-300)
        parts = (both + prior_rows * pooled) / (_smaller(both) + prior_rows + 1e-300)
        parts[:, *np.diag_indices(len(conditions))] = 1
        return cls(tuple(conditions), np.round(_ALL * parts.clip(0, 1)).astype(np.uint16))

    @classmethod
    def from_bytes(
        cls, stored: bytes, conditions: Sequence[Condition], n_shares: int
    ) -> "Overlaps | None":
        if not stored:
            return None
        size = len(conditions)
        if len(stored) != n_shares * size * (size - 1):
            raise EvohullError("Its overlaps are not those of its rules.")
        parts = np.full((n_shares, size, size), _ALL, dtype=np.uint16)
        pairs, (first, second) = np.frombuffer(stored, "<u2"), np.triu_indices(size, 1)
        parts[:, first, second] = parts[:, second, first] = pairs.reshape(n_shares, -1)
        return cls(tuple(conditions), parts)

    def to_bytes(self) -> bytes:
        """Each pair once."""
        return self.parts[:, *np.triu_indices(len(self.conditions), 1)].astype("<u2").tobytes()

    def of_pair(self, first: Condition, second: Condition) -> Floats:
        row, column = map(self.conditions.index, (first, second))
        return np.asarray(self.parts[:, row, column] / _ALL)


def _smaller(both: Floats) -> Floats:
    own = both.diagonal(axis1=1, axis2=2)
    smaller: Floats = np.minimum(own[:, :, None], own[:, None, :])
    return smaller
