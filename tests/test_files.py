import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from samples import payments

from evohull import DataWarning, EvohullError, read_labelled
from evohull import read_table as read
from evohull.table.kinds import Kind
from evohull.table.table import as_table

X = payments(60)[0]
CLEAN = X.to_csv(index=False, lineterminator="\n")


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


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(form, saved):
    assert_is_clean(read(saved(FORMS[form])))


@pytest.mark.parametrize("n_before", [3, 40_000])
@pytest.mark.parametrize(
    ("lines", "values"),
    [
        ('7,  "red, dark",x\n', ["red, dark"]),
        ("7,red,x\r\n8,blue,x\r9,red,x\n", ["red", "blue", "red"]),
        ("\n   \n,,\n , ,\t\n7,red,x\n", ["red"]),
        ("7,\tred\xa0,x,\n", ["red"]),
        ("7,red,x\n\nTotal,,\nSource: the ledger\n", ["red"]),
    ],
)
@pytest.mark.filterwarnings("ignore:Passed over")
def test_irregular_lines_read_alike_however_far_in_they_come(n_before, lines, values, saved):
    table = read(saved("n,c,d\n" + "1,green,x\n" * n_before + lines))
    assert table["c"][n_before:].tolist() == values
    assert table.column("n").kind is Kind.NUMBER


@pytest.mark.parametrize(
    "footer",
    ["Total,4500,3", "Grand total,4500,", "(3 rows affected)", "Total lent in May: 4500,,"],
)
def test_a_footer_is_passed_over_with_a_note(footer, saved):
    path = saved(f"id,amount,grade\nA1,1000,a\nA2,1500,b\nA3,2000,a\n{footer}\n")
    with pytest.warns(DataWarning, match="Passed over 1 row"):
        assert read(path).n_rows == 3
    assert read(path, skip_footer=2).n_rows == 2


@pytest.mark.parametrize("last", ["Total,60,fuel", "Esso Nord,,"])
def test_a_last_record_is_not_taken_for_a_footer(last, saved):
    assert read(saved(f"shop,amount,kind\nShell Ost,40,fuel\nAldi,9,food\n{last}\n")).n_rows == 3


@pytest.mark.parametrize(
    ("late", "kind"), [("NA", Kind.NUMBER), ("007", Kind.TEXT), ("1.5", Kind.NUMBER)]
)
def test_a_column_is_judged_on_all_its_rows(late, kind, saved):
    path = saved("a,b\n" + "".join(f"{n % 90},x\n" for n in range(30_000)) + f"{late},x\n")
    assert read(path).column("a").kind is kind


def test_fields_that_spaces_separate(saved):
    table = read(saved("A10   6  2\nA11  17  1\n A12 8 1\n"))
    assert table["column2"].tolist() == [6, 17, 8]


def test_of_two_header_rows_the_one_with_the_target_is_used(saved):
    path = saved(",X1,X2,Y\nID,LIMIT,LATE,default\n1,100,0,0\n2,200,1,1\n3,50,0,0\n")
    assert read_labelled(path, "default").table.names == ("ID", "LIMIT", "LATE")
    assert read_labelled(path, "Y").table["X1"].tolist() == [100, 200, 50]
    with pytest.raises(EvohullError, match="skip_rows=1"):
        read(path)


def test_years_can_name_columns(saved):
    assert read(saved("2019,2020,bad\n5,7,no\n6,1,yes\n")).names == ("2019", "2020", "bad")


@pytest.mark.parametrize("name", [None, "case"])
def test_a_pandas_index_is_left_out(name, tmp_path):
    frame = pd.DataFrame({"x": [1, 2] * 5, "y": [0] * 5 + [1] * 5}).rename_axis(name)
    frame.sample(frac=1, random_state=0).to_parquet(tmp_path / "x.parquet")
    with pytest.warns(DataWarning, match="Left out"):
        assert read_labelled(tmp_path / "x.parquet", "y").table.names == ("x",)


@pytest.fixture
def workbook(tmp_path):
    def save(last_cell):
        book = openpyxl.Workbook()
        for row in (["a", "b", "c"], [1, 2, "x"], [3, 4, "y"], [5, last_cell, "x"]):
            book.active.append(row)
        book.create_sheet("lookup").append(["hidden", 1])
        book["lookup"].sheet_state = "hidden"
        book.save(tmp_path / "x.xlsx")
        return tmp_path / "x.xlsx"

    return save


def test_the_one_visible_sheet_is_read(workbook):
    assert read(workbook(6))["b"].tolist() == [2, 4, 6]


@pytest.mark.parametrize(("cell", "marker"), [("#DIV/0!", "#DIV/0!"), ("=A4*2", "#UNCALCULATED")])
def test_a_cell_with_an_error_or_no_result_is_named(cell, marker, workbook):
    with pytest.raises(EvohullError, match=f"cell B4.*{marker}"):
        read(workbook(cell)).columns()
    assert np.isnan(read(workbook(cell), missing=[marker])["b"][2])


def test_arff_in_full(saved):
    head = (
        '@RELATION r\n@attribute "a b" string\n@attribute\td date\n@attribute c {nö,"x y"}\n@data\n'
    )
    table = read(
        saved(head + '"it\'s",2024-01-05T10:00:00, "x y"\n{0 u,1 2024-02-01T00:00:00}\n', "x.arff")
    )
    assert (table["a b"].tolist(), table["c"].tolist()) == (["it's", "u"], ["x y", "nö"])
    assert table.column("d").kind is Kind.DATE
    with pytest.raises(EvohullError, match="row weight"):
        read(saved(head + "u,2024-01-05T10:00:00,nö,{5}\n", "x.arff"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_asked_for(encoding, saved):
    path = saved(CLEAN.encode(encoding))
    with pytest.raises(EvohullError, match="encoding='cp1252'"):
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
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "date_format", {"date_format": "%d/%m/%Y"}),
        ("a,b\n25/02/56,x\n13/04/83,y\n", "1956 or in 2056", {"last_year": 2000}),
        ("a,b\nJan-14,x\nFeb-15,y\n", "%b-%y", {"date_format": "%b-%y"}),
        ("a;b\n1,234;x\n2,500;y\n", "decimal=','", {"decimal": ","}),
        ("a,b\n1,x\n2,y,z\n3,z\n", "Row 3 has 3 fields", None),
        ('a,b\n1.250,"3,7"\n2.500,"1,2"\n', "decimal", {"decimal": "."}),
        ("a,a\n1,2\n", "named 'a'", None),
        ('a,b\n1,"x\n2,y\n', "not valid CSV", None),
        ("a,b\n$1,x\n€2,y\n", "several units", None),
        ("\n\n", "empty", None),
        (gzip.compress(CLEAN.encode())[:200], "damaged", None),
        (b"PK\x03\x04junk", "not a spreadsheet", None),
        ("a," * 30_000 + "\n", "the limit", None),
    ],
    ids=range(14),
)
def test_doubt_is_named_with_its_cure(text, complaint, cure, saved):
    with pytest.raises(EvohullError, match=complaint):
        read(saved(text)).columns()
    if cure:
        assert read(saved(text), **cure).column("a").kind.is_ordered
