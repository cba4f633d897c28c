"""Distances in which a column counts as much as it says about the class."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from evohull.arrays import Ints
from evohull.table.encoding import Encoder
from evohull.table.table import Table

_MOST_ROWS = 5000


def weighed_by_relevance(
    encoder: Encoder, table: Table, classes: Ints, rng: np.random.Generator
) -> Encoder:
    """Each column is scaled by the square root of its importance to a few extra trees."""
    rows = rng.permutation(table.n_rows)[:_MOST_ROWS]
    seed = int(rng.integers(2**31))
    forest = ExtraTreesClassifier(50, min_samples_leaf=3, max_features=0.3, random_state=seed)
    forest.fit(encoder.encode(table.take(rows)), classes[rows])
    relevance = np.bincount(encoder.sources, forest.feature_importances_) + 1e-4
    return encoder.weighted(np.sqrt(relevance / relevance.max()))
