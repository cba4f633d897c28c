from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from evohull import EvohullError
from evohull.labelled.labels import Labels
from evohull.labelled.rows import checked_weights, labelled_rows
from evohull.labelled.sample import Sample
from evohull.table.encoding import Encoder
from evohull.table.kinds import Kind
from evohull.table.table import as_table

CELLS = {
    "n": [1.5, None, 3.0],
    "t": ["b", None, "a"],
    "f": [True, None, False],
    "d": [date(1970, 1, 2), None, date(1970, 1, 1)],
}


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        lambda cells: pd.DataFrame(cells).convert_dtypes(),
        lambda cells: pd.DataFrame(cells, dtype=object).fillna(pd.NA),
        lambda cells: pd.DataFrame(cells).astype({"t": pd.CategoricalDtype(["z", "b", "a"])}),
        lambda cells: pl.DataFrame(cells).cast({"t": pl.Categorical}),
        lambda cells: np.array(list(cells.values()), dtype=object).T,
    ],
)
def test_every_container_gives_the_same_columns(make):
    columns = as_table(make(CELLS)).columns()
    assert [c.kind for c in columns] == [Kind.NUMBER, Kind.TEXT, Kind.BOOLEAN, Kind.DATE]
    expected = [[1.5, np.nan, 3], *[[1, np.nan, 0]] * 3]
    np.testing.assert_array_equal([c.cells for c in columns], expected)
    assert columns[1].levels == ("a", "b")


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_times_with_a_zone_are_read_in_utc(make):
    noon = datetime(1970, 1, 1, 14, tzinfo=timezone(timedelta(hours=2)))
    assert (
        as_table(make({"t": [noon, noon.astimezone(UTC)]})).column("t").cells.tolist() == [0.5] * 2
    )


def test_a_numpy_string_table_gets_its_numbers_back_but_keeps_postcodes():
    columns = as_table(np.array([[1.5, "01234", "a"], [2, "90210", "b"]])).columns()
    assert [c.kind for c in columns] == [Kind.NUMBER, Kind.TEXT, Kind.TEXT]


def test_a_stray_word_among_numbers_is_named():
    with pytest.raises(EvohullError, match=r"'age' holds 'unknown'.*missing=\['unknown'\]"):
        as_table(pd.DataFrame({"age": [1, 2, "unknown"]})).columns()


@pytest.mark.parametrize(
    ("y", "positive"),
    [
        ([0, 1, 1], 1),
        ([-1, 1, 1], 1),
        ([False, True, True], True),
        ([3, 11, 11], 3),
        (["ok", "fraud", "ok"], "fraud"),
    ],
)
def test_the_default_positive_label(y, positive):
    assert Labels.of(y, 3).two_classes(None, np.ones(3, int))[1] == positive


@pytest.mark.parametrize("weights", [[1, -1], [1, np.nan], [0, 0], [1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(EvohullError, match=r"[Ww]eight"):
        checked_weights(weights, 2)


def test_a_sample_is_the_same_for_counts_repeats_any_order_and_any_unit():
    def sample(rows, **given):
        table, is_positive = as_table(X.iloc[rows]), y[rows]
        return Sample.of(labelled_rows(table, is_positive, **given), table, is_positive)

    X, y = (
        pd.DataFrame({"x": [0.0, 2.0, 3.0], "c": ["b", "a", "c"]}),
        np.array([True, False, False]),
    )
    counted, repeated = sample([0, 1, 2], counts=[3, 0, 1]), sample([0, 2, 0, 0])
    assert counted.fingerprint == repeated.fingerprint
    assert sorted(repeated.counts) == [1, 3]
    cents, dollars = (sample([0, 1, 2], sample_weight=np.array([7, 0, 130]) / k) for k in (1, 100))
    assert cents.fingerprint == dollars.fingerprint != counted.fingerprint
    assert cents.counts.tolist() == [1, 1]


def test_encoding_fills_gaps_and_ignores_unseen_categories():
    table = as_table(pd.DataFrame({"x": [1, 3, None, 2], "c": list("abca"), "same": 5}))
    new = as_table(pd.DataFrame({"x": [np.nan], "c": ["z"], "same": [9]}))
    np.testing.assert_allclose(Encoder.fit(table).encode(new), [[0, 2**0.5, 0, 0, 0, 0]])
