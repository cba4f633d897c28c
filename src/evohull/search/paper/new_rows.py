"""The rates of evolved trees on rows that the search never saw."""

import numpy as np

from evohull.arrays import Flags, Floats, Ints
from evohull.roc.outcomes import Outcomes
from evohull.roc.rates import Source, points_of
from evohull.rules.evaluate import measure
from evohull.search.core.binning import Bins
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.decoding import decode
from evohull.search.core.packed_rows import PackedRows
from evohull.table.column import Column
from evohull.table.table import Table


def rates_on(forest: Ints, catalogue: Catalogue, table: Table, is_positive: Flags) -> Floats:
    """The FPR and TPR of each tree's condition."""
    columns = [table.column(bins.column.name) for bins in catalogue.bins]
    weights = np.ones(table.n_rows)
    if all(map(_is_familiar, catalogue.bins, columns)):
        codes = np.array(list(map(Bins.codes_of, catalogue.bins, columns)))
        return PackedRows(catalogue, codes, is_positive.astype(float), weights).rates(forest)
    conditions = [decode(tree, catalogue) for tree in forest]
    return points_of(measure(conditions, table, Outcomes(is_positive, Source.HELD_OUT)))


def _is_familiar(bins: Bins, column: Column) -> bool:
    """Whether the engine's tests treat this column as the printed ones do.

    They differ on a missing value where training had none, and on a number that lies between the
    few that training had.
    """
    is_missing = np.isnan(column.cells)
    if bins.column.kind.is_ordered and len(bins.values):
        return bool((np.isin(column.cells, bins.values) | is_missing & bins.has_missing).all())
    return bins.has_missing or not is_missing.any()
