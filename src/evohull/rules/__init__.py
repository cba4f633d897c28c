"""The rule as a value: predict, print, parse, simplify, export. No Numba."""
