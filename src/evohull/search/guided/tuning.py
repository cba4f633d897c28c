"""The values that steer the guided search, each with its reason."""

POPULATION_SIZE = 20  # as in the CH-MOGP paper
TOURNAMENT_SIZE = 4  # likewise
FROM_POPULATION = 0.4  # of the parents. The rest come from the archive, which keeps small rules
SIZES_COMPARED = 2  # in drawing a parent from the archive
MATE_RANGE = 4  # aims to either side, so that a mate's parts suit a like trade-off

# What each test or bracket must save, in error rate. It is far under one row's worth on small
# data, so there it only breaks ties. On large data it keeps out parts that gain next to nothing.
NODE_COST = 1.5e-4
POINT_COST = 3e-5  # of each point beyond a part's first, so that points stay small
OVERRUN_COST = 200.0  # of each unit by which a budget is missed: more than the other rate gains

SCANNED_ROWS = 512  # enough to place a threshold; the child is then measured on all
SCANNED_COLUMNS = 6  # for each new test. More would make the search greedier, and slower

LEAST_USES = 3  # among the best trees of all aims and folds, that make a test a common one
NEAR_SHARE = 0.07  # of a column's thresholds, to either side, that a common one stands for

DOUBLING = 5  # one in this many new parts of a checklist first doubles the others' points

# How often each move is drawn. Changes of one test are the likeliest to improve a rule. The larger
# moves are rare, but are the way out of a local optimum.
MOVE_FREQUENCIES = {
    "retest": 5,
    "add": 7,
    "add_pair": 1,
    "drop": 4,
    "quorum": 1,
    "reweigh": 3,
    "shift": 2,
    "cross": 1,
    "borrow": 1,
    "branch": 1,
}
