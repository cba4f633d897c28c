"""Rules as SQL and as Python, each deciding every row as `predict` does or else failing."""
