"""Hulls, areas, operating points and intervals, on plain arrays."""
