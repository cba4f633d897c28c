"""The rules of one fit, and choosing one of them, or several as tiers."""
