"""Random numbers for kernels, from a state that is passed explicitly (SplitMix64)."""

import numpy as np

from evohull.arrays import Ints, Words
from evohull.runtime.compiling import inline

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


def new_state(*seeds: int) -> Words:
    return np.random.SeedSequence(seeds).generate_state(1, np.uint64).astype(np.uint64)


@inline
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MIX
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MIX
    return word ^ (word >> np.uint64(31))


@inline
def next_word(state: Words) -> np.uint64:
    state[0] += _STEP
    return scramble(state[0])


@inline
def below(state: Words, bound: int) -> int:
    """A whole number from 0 to `bound` - 1, for bounds up to 2**31."""
    return int(np.int64(next_word(state) >> np.uint64(32))) * bound >> 32 & 2**31 - 1


@inline
def uniform(state: Words) -> float:
    return float(np.int64(next_word(state) >> np.uint64(11))) * 2.0**-53


@inline
def shuffle_in(items: Ints, place: int, state: Words) -> int:
    """Swap a random one of the items from `place` on into that place, and return it."""
    other = place + below(state, len(items) - place)
    items[place], items[other] = items[other], items[place]
    item: int = items[place]
    return item
