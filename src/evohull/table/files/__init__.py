"""Data files, read through DuckDB."""
