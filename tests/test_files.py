import gzip

import numpy as np
import pytest
from samples import payments

from evohull import EvohullError
from evohull.table.files import source
from evohull.table.files.data_file import open_data
from evohull.table.files.options import ReadOptions
from evohull.table.kinds import Kind
from evohull.table.table import as_table

X = payments(60)[0]
CLEAN = X.to_csv(index=False, lineterminator="\n")


def read(path, **options):
    with open_data(path, ReadOptions(**options)) as file:
        return file.table({name: file.natural_kind(name) for name in file.names})


def assert_is_clean(table):
    assert table.names == tuple(X.columns)
    for ours, expected in zip(table.columns(), as_table(X).columns(), strict=True):
        assert (ours.kind, ours.levels) == (expected.kind, expected.levels)
        np.testing.assert_array_equal(ours.cells, expected.cells)


def spelled(**options):
    return X.to_csv(index=False, lineterminator="\n", **options)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data [1].csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


FORMS = {
    "clean": CLEAN,
    "tabs": spelled(sep="\t"),
    "decimal commas": spelled(sep=";", decimal=","),
    "thousands": X.assign(amount=X.amount.map("{:,.2f}".format)).to_csv(index=False),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "title": "Payments\n\nExported:,today\n" + CLEAN,
    "padded title": "Payments,,,,,\n,,,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n", 3) + ",,,,,\n\n",
    "question marks": spelled(na_rep="?"),
    "NA among numbers": spelled(na_rep="NA"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": spelled(quoting=1),
    "day first": spelled(date_format="%d.%m.%Y"),
    "month first": spelled(date_format="%m/%d/%Y"),
    "month names": spelled(date_format="%d %b %Y"),
    "gzip": gzip.compress(CLEAN.encode()),
    "loose accents": CLEAN.replace("ô", "o\u0302"),
    "row numbers": X.to_csv(),
}


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(form, is_large, saved, monkeypatch):
    if is_large:
        monkeypatch.setattr(source, "_TIDIED_BYTES", 0)
    assert_is_clean(read(saved(FORMS[form])))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_asked_for(encoding, saved):
    path = saved(CLEAN.encode(encoding))
    with pytest.raises(EvohullError, match="--encoding"):
        read(path)
    assert_is_clean(read(path, encoding=encoding))


def test_parquet_and_excel(tmp_path):
    X.to_parquet(tmp_path / "x.parquet")
    assert_is_clean(read(tmp_path / "x.parquet"))
    X.to_excel(tmp_path / "x.XLSX", index=False, startrow=2, engine="openpyxl")
    assert_is_clean(read(tmp_path / "x.XLSX"))


@pytest.mark.parametrize("ranges", ["", " [0.0, 9.0]\n@inputs size"])
def test_arff_and_keel(ranges, saved):
    text = (
        f"% note\n@relation r\n@attribute size real{ranges}\n"
        f"@attribute 'the grade' {{1,2}}\n@attribute c {{'a b',c}}\n"
        "@data\n1.5,1,'a b'\n?,2,?\n"
    )
    size, grade, c = read(saved(text, "x.arff")).columns()
    assert (size.kind, grade.kind, grade.name, c.levels) == (
        Kind.NUMBER,
        Kind.CODE,
        "the grade",
        ("a b",),
    )
    assert np.isnan([size.cells[1], c.cells[1]]).all()


def test_a_line_break_inside_a_field(saved):
    assert read(saved('a,b\n1,"x\ny"\n2,z\n')).column("b").levels == ("x\ny", "z")


def test_a_number_that_marks_missing_does_so_however_it_is_stored(saved, tmp_path):
    X.assign(age=X.age.fillna(-999)).to_parquet(tmp_path / "x.parquet")
    for path in (saved(spelled(na_rep="-999.0")), tmp_path / "x.parquet"):
        assert_is_clean(read(path, missing=("-999",)))


def test_a_file_with_no_header(saved):
    table = read(saved(spelled(header=False)))
    assert (table.n_rows, table.names[0]) == (60, "column1")


@pytest.mark.parametrize(
    ("text", "complaint", "cure"),
    [
        ("a,b\n1,x\nabout 2,y\n3,z\n", "'a' holds 'about 2'", {"missing": ("about 2",)}),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "--date-format", {"date_format": "%d/%m/%Y"}),
        ("a;b\n1,234;x\n2,500;y\n", "--decimal", {"decimal": ","}),
        ("a,b\n1,x\n2,y,z\n3,z\n", "Row 3 has 3 fields", None),
        ('a,b\n1.250,"3,7"\n2.500,"1,2"\n', "--decimal", {"decimal": "."}),
        ("a,a\n1,2\n", "named 'a'", None),
        ("a,b,c\nx,1,u\ny,2,v\nTotal,3,\n", "totals", None),
        ('a,b\n1,"x\n2,y\n', "not valid CSV", None),
        ("a,b\n" + "".join(f"${n},x\n" for n in range(30)), "with a unit", None),
        ("\n\n", "empty", None),
        (gzip.compress(CLEAN.encode())[:200], "damaged", None),
        (b"PK\x03\x04junk", "not a spreadsheet", None),
        ("a," * 30_000 + "\n", "the limit", None),
    ],
    ids=range(13),
)
def test_doubt_is_named_with_its_cure(text, complaint, cure, saved):
    with pytest.raises(EvohullError, match=complaint):
        read(saved(text))
    if cure:
        with open_data(saved(text), ReadOptions(**cure)) as file:
            assert file.table({"a": file.natural_kind("a")}).column("a").kind.is_ordered
