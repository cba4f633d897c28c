"""Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

# For Python and for DuckDB alike. A signed number, or a sign alone, is no formula.
FORMULA = r"^([=@\t\r]|[-+].*[^0-9.])"


def inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell
