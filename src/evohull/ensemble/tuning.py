"""The sizes of our own search."""

POPULATION = 24
MOST_GENERATIONS = 6
PATIENCE = 2  # generations without a gain on the validation rows, after which the search ends
LEAST_GAIN = 0.001  # in steady accuracy, that counts as one
ARCHIVE = 240  # members, or twice the population if that is more
LEVEL_TWO_GENERATIONS = 10  # its founders are good already, and a long search fits noise

SCORED_ROWS = 4096
FOLDS = 3

LEAST_ROW_SHARE = 0.7  # that a founder learns from. Trees and networks differ enough by chance
TRAIT_STEP = 0.12  # the standard deviation of a mutation
BORDERLINE = 0.3  # the lead, as a share of the votes, within which a row could go either way

TREE_ROWS_PER_LEAF = 8000  # a leaf holds at least one in this many rows, which bounds a tree's size
UPDATES = 200  # the fewest, for a network on 500 rows
MOST_WHITENED = 300  # features, as the time goes with their cube

# A column's relevance is its gain in random trees: a few for one member, or more for all kNN's.
RELEVANCE_TREES = 6
SHARED_RELEVANCE_TREES = 30
RELEVANCE_ROWS = 1500
