"""The largest input that evohull accepts. docs/limits.md gives the reasons."""

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_CATEGORIES = 5_000_000
MAX_RULE_DEPTH = 50
MAX_RULE_CHARACTERS = 1_000_000
