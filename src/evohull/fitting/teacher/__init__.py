"""A stronger model that labels synthetic rows, so that rules overfit less."""
