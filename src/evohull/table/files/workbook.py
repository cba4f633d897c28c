"""A sheet of a workbook, as rows of text."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from evohull.errors import EvohullError, listing, option, suggestion
from evohull.spreadsheets import NO_VALUE

# A formula's cell with no result. One whose result is empty text has the type "str".
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def sheet_rows(path: Path, wanted: str | None) -> Iterator[list[str]]:
    """A cell that holds an error gives the error and its address, for a message to name."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        name = _sheet_name(book, wanted)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        raise EvohullError(f"It is not a spreadsheet that can be read: {error}.") from None
    uncalculated = _uncalculated_cells(path, name)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    first_column = sheet.start[1] if sheet.start else 0
    for number, row in enumerate(rows, 1):
        texts = [str(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in row]
        for place, cell in enumerate(row):
            if isinstance(cell, CellError):
                where = f" (cell {_address(number, place)})" * (cell.value != "#N/A")
                texts[place] = cell.value + where
            elif uncalculated and cell == "" and _address(number, place) in uncalculated:
                texts[place] = (
                    f"{NO_VALUE} (cell {_address(number, place)}, a formula with no value)"
                )
        yield texts[first_column:]
    if outside := uncalculated and _first_outside(uncalculated, len(rows), sheet.end):
        raise EvohullError(
            f"Cell {outside} is a formula with no value. Open the workbook in a spreadsheet "
            "program and save it, which stores the results."
        )


def _sheet_name(book: CalamineWorkbook, wanted: str | None) -> str:
    if wanted is not None:
        if wanted not in book.sheet_names:
            raise EvohullError(
                f"It has no sheet {wanted!r}. {suggestion(wanted, book.sheet_names)}"
            )
        return wanted
    filled = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
        and book.get_sheet_by_name(sheet.name, load_merged_cells=False).height
    ]
    if not filled:
        raise EvohullError("It is empty.")
    if len(filled) > 1:
        raise EvohullError(
            f"It has {len(filled)} sheets with data: {listing(filled)}. Pick one, as with "
            f"{option('sheet', filled[0])}."
        )
    return filled[0]


def _uncalculated_cells(path: Path, sheet: str) -> set[str]:
    """Calamine gives such a cell as empty, so this looks in the sheet's own XML."""
    if not zipfile.is_zipfile(path):
        return set()
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return set()
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        entry = next(entry for entry in sheets if entry.get("name") == sheet)
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        parts = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(part.attrib["Target"] for part in parts if part.get("Id") == key)
        content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    return {address.decode() for address in _UNCALCULATED.findall(content)}


def _first_outside(addresses: set[str], n_rows: int, end: tuple[int, int] | None) -> str | None:
    """Of cells beyond the last row or column that has any value."""
    inside = {_address(0, place)[:-1] for place in range((end or (0, -1))[1] + 1)}
    for address in sorted(addresses):
        letters = address.rstrip("0123456789")
        if letters not in inside or int(address[len(letters) :]) > n_rows:
            return address
    return None


def _address(number: int, place: int) -> str:
    letters = ""
    while place >= 0:
        letters, place = chr(ord("A") + place % 26) + letters, place // 26 - 1
    return f"{letters}{number}"
