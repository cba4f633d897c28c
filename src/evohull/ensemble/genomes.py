"""Level one's genomes, and the bit-string variation that both levels use."""

from typing import NamedTuple, Self

import numpy as np

from evohull.arrays import Flags, Ints
from evohull.ensemble.neighbours import MAX_K

KNN, MLP, FOREIGN = range(3)
_MUTATED_SHARE = 0.05  # of a subset's rows, at most, are swapped in or out by one mutation


class Genomes(NamedTuple):
    subsets: Flags  # the rows that each member learns from
    kinds: Ints
    ks: Ints  # odd; used by kNN members
    seeds: Ints  # used by the others

    @classmethod
    def random(cls, count: int, n_rows: int, kinds: list[int], rng: np.random.Generator) -> Self:
        densities = rng.uniform(0.1, 0.9, (count, 1))
        subsets = never_empty(rng.random((count, n_rows), dtype=np.float32) < densities, rng)
        ks = 1 + 2 * rng.integers((MAX_K + 1) // 2, size=count)
        return cls(subsets, np.resize(kinds, count), ks, rng.integers(2**31, size=count))

    def take(self, members: Ints | slice) -> "Genomes":
        return Genomes._make(part[members] for part in self)

    def keys(self) -> list[bytes]:
        """Equal for genomes that make the same member."""
        traits = np.stack([self.kinds, np.where(self.kinds == KNN, self.ks, self.seeds)], axis=1)
        packed = np.hstack([traits.view(np.uint8), np.packbits(self.subsets, axis=1)])
        return list(map(bytes, packed))

    def followed_by(self, others: "Genomes") -> "Genomes":
        return Genomes._make(np.concatenate(pair) for pair in zip(self, others, strict=True))

    def offspring(
        self, parents: Ints, rates: tuple[float, float], rng: np.random.Generator
    ) -> "Genomes":
        """A child for each column of `parents`. It is of its mother's kind, with her k and seed."""
        child = self.take(parents[0])
        cross(child.subsets, self.subsets, parents[1], rates[0], rng)
        mutants = np.flatnonzero(rng.random(len(child.ks)) < rates[1])
        child.subsets[mutants] = _mutated(child.subsets[mutants], rng)
        steps = 2 * rng.integers(-1, 2, len(mutants))
        child.ks[mutants] = (child.ks[mutants] + steps).clip(1, MAX_K)
        never_empty(child.subsets, rng)
        return child


def cross(
    children: Flags, masks: Flags, fathers: Ints, rate: float, rng: np.random.Generator
) -> None:
    """One-point crossover: past a random cut, each child takes its father's bits."""
    cuts = rng.integers(masks.shape[1], size=len(children))
    crossed = np.flatnonzero(rng.random(len(children)) < rate)
    for child, father, cut in np.c_[crossed, fathers[crossed], cuts[crossed]].tolist():
        children[child, cut:] = masks[father, cut:]


def never_empty(masks: Flags, rng: np.random.Generator) -> Flags:
    empty = np.flatnonzero(~masks.any(axis=1))
    masks[empty, rng.integers(masks.shape[1], size=len(empty))] = True
    return masks


def _mutated(subsets: Flags, rng: np.random.Generator) -> Flags:
    """Drop some rows and add about as many, so that a small subset is not swamped."""
    sizes = np.maximum(subsets.sum(axis=1, keepdims=True), 1)
    n_dropped, n_added = rng.random((2, *sizes.shape)) * (1 + _MUTATED_SHARE * sizes)
    draws = rng.random(subsets.shape, dtype=np.float32)
    flips: Flags = draws < np.where(subsets, n_dropped / sizes, n_added / subsets.shape[1])
    return subsets ^ flips
