"""What spreadsheets do with text: the cells that they run, and the errors that they leave."""

import re

# For Python and for DuckDB alike. A signed number, or a sign alone, is no formula.
FORMULA = r"^([=@\t\r]|[-+].*[^0-9.])"
NO_VALUE = "#UNCALCULATED"  # stands for a formula whose result the workbook does not store
# A workbook's reader adds the cell's address in brackets. #N/A is just a missing value.
ERROR_CELL = re.compile(
    rf"(?P<value>#(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|#NAME\?|{NO_VALUE})( \(.*\))?"
)


def inert(cell: object) -> object:
    """The cell, written so that a spreadsheet will not run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell
