"""Level one's genomes, and the bit-string variation that both levels use."""

from typing import NamedTuple, Self

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.ensemble import tuning
from evohull.ensemble.neighbours import MAX_K

KNN, MLP, TREE, FOREIGN = range(4)
_N_TRAITS = 4
_MUTATED_SHARE = 0.05  # of a subset's rows, at most, are swapped in or out by one mutation


class Genome(NamedTuple):
    """One member's, without its subset."""

    kind: int
    k: int
    seed: int
    traits: Floats


class Genomes(NamedTuple):
    subsets: Flags  # the rows that each member learns from
    kinds: Ints
    ks: Ints  # odd; used by kNN members
    seeds: Ints  # used by the others
    traits: Floats  # from 0 to 1: how a member is grown or trained. The paper's genomes have none

    @classmethod
    def random(cls, count: int, n_rows: int, kinds: list[int], rng: np.random.Generator) -> Self:
        subsets = _masks(rng.uniform(0.1, 0.9, count), n_rows, rng)
        ks = 1 + 2 * rng.integers((MAX_K + 1) // 2, size=count)
        seeds = rng.integers(2**31, size=count)
        return cls(subsets, np.resize(kinds, count), ks, seeds, np.empty((count, 0)))

    def with_traits(self, rng: np.random.Generator) -> "Genomes":
        """Each trait's values are spread evenly. Members that have a use for them get more rows."""
        count, n_rows = self.subsets.shape
        evenly = np.tile((np.arange(count) + 0.5) / count, (_N_TRAITS, 1))
        larger = _masks(rng.permutation(np.linspace(tuning.LEAST_ROW_SHARE, 1, count)), n_rows, rng)
        subsets = np.where(np.isin(self.kinds, (MLP, TREE))[:, None], larger, self.subsets)
        return self._replace(subsets=subsets, traits=rng.permuted(evenly, axis=1).T)

    def at(self, place: int) -> Genome:
        kind, k, seed = (int(part[place]) for part in (self.kinds, self.ks, self.seeds))
        return Genome(kind, k, seed, self.traits[place])

    def take(self, members: Ints | slice) -> "Genomes":
        return Genomes._make(part[members] for part in self)

    def keys(self) -> list[bytes]:
        """Equal for genomes that make the same member. Other traits come with another seed."""
        numbers = np.stack([self.kinds, np.where(self.kinds == KNN, self.ks, self.seeds)], axis=1)
        packed = np.hstack([numbers.view(np.uint8), np.packbits(self.subsets, axis=1)])
        return list(map(bytes, packed))

    def followed_by(self, others: "Genomes") -> "Genomes":
        return Genomes._make(np.concatenate(pair) for pair in zip(self, others, strict=True))

    def offspring(
        self, parents: Ints, rates: tuple[float, float], rng: np.random.Generator
    ) -> "Genomes":
        """A child for each column of `parents`. It is of its mother's kind, with her k."""
        child = self.take(parents[0])
        cross(child.subsets, self.subsets, parents[1], rates[0], rng)
        mutants = np.flatnonzero(rng.random(len(child.ks)) < rates[1])
        child.subsets[mutants] = _mutated(child.subsets[mutants], rng)
        steps = 2 * rng.integers(-1, 2, len(mutants))
        child.ks[mutants] = (child.ks[mutants] + steps).clip(1, MAX_K)
        never_empty(child.subsets, rng)
        if not self.traits.size:
            return child
        is_akin = (child.kinds == self.kinds[parents[1]])[:, None]
        is_fathers = is_akin & (rng.random(child.traits.shape) < rates[0] / 2)
        traits = np.where(is_fathers, self.traits[parents[1]], child.traits)
        traits += rng.normal(0, tuning.TRAIT_STEP, traits.shape)
        # With a parent's seed, a child would be scored on the same folds, and err where it does.
        return child._replace(seeds=rng.integers(2**31, size=len(traits)), traits=traits.clip(0, 1))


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


def _masks(densities: Floats, width: int, rng: np.random.Generator) -> Flags:
    draws = rng.random((len(densities), width), dtype=np.float32)
    return never_empty(draws < densities[:, None], rng)
