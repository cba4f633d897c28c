"""Rows with known labels: their weights, counts, groups and times, and how they are split."""
