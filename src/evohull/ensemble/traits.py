"""What a genome's traits mean for a tree and for a network. The paper's genomes have none."""

from math import ceil, sqrt

from evohull.arrays import Floats
from evohull.ensemble import tuning
from evohull.ensemble.decision_tree import MAX_DEPTH
from evohull.ensemble.network import BATCH, Schedule
from evohull.ensemble.views import View
from evohull.forests.grower import Growth

_MANY_FEATURES = 100  # beyond which a split tries ever fewer of them, to bound the time


def growth_of(traits: Floats, n_rows: int, n_features: int) -> Growth:
    """The size of the leaves, the features that a split tries, and whether it cuts at random."""
    coarseness, greed, chance = traits[:3].tolist() or (0, 1, 0)
    least = 1 + n_rows // tuning.TREE_ROWS_PER_LEAF
    min_leaf = round(least * 2 ** (7 * max(coarseness - 0.35, 0)))
    n_tried = min(n_features, _MANY_FEATURES) ** (greed / 2) * sqrt(n_features)
    return Growth(MAX_DEPTH, min_leaf, ceil(n_tried), chance > 0.5, ridge=1e-9)


def network_of(traits: Floats, n_rows: int, n_features: int) -> tuple[Schedule, View]:
    """The decay of its weights, the noise on its inputs, its epochs, and its view of the inputs."""
    if not len(traits):
        return Schedule(12, 0.03, 0.03, 0.0, 0.0), View.EVEN
    decay, noise, length, view = traits.tolist()
    n_updates = tuning.UPDATES * 4**length * sqrt(n_rows / 500) * min(sqrt(50 / n_features), 1)
    n_epochs = max(round(n_updates * BATCH / n_rows), 2)
    schedule = Schedule(n_epochs, 0.03, 0.0, 0.01 * 200**decay, max(noise - 0.5, 0.0))
    return schedule, View(min(int(view * len(View)), len(View) - 1))
