"""The values that steer a fit of rules or of a card, each with its reason.

Those of the searches' inner loops are in `search/guided/tuning.py` and `search/cards/tuning.py`.
"""

# What is searched
MAX_DEPTH = 4  # a rule nested deeper than this is hard to read
MOST_ROWS = 2**17  # enough to fit 16 tests on; the rest only measure the rules
RARE_ROWS_PER_LEVEL = 25  # of a column of many categories, before real rows may pick sets of them
BIN_RANGE = (32, 128)  # thresholds in a column: the square root of the rows, within these
BIT_ROW_BYTES = 2**28  # for each set of rows, of which the folds hold several at once

# How long each search is, as a multiple of `max_evaluations`
FOLD_LENGTH = 1 / 12  # a fold's search only has to show how much overfitting there is
SMALL_FOLD_LENGTH = 1 / 4  # on few real rows, where an evaluation is cheap
SMALL_SAMPLE = 2000  # rows
TAUGHT_LENGTH = 2  # the final search on synthetic rows
DIRECT_LENGTH = 3  # the final search on real rows, which has the time that teaching would take
CONSENSUS_LENGTH = 0.25  # the part of the final search that favours common tests
CHEAPER_LENGTH = 0.4  # the search for each limit on the columns' costs
ROUND = 2000  # evaluations between looks at the clock, and between the islands' exchanges

# Whether to learn from the teacher
AMPLE_EVIDENCE = 3000  # effective rows of the rarer class, beyond which a teacher adds little
DIRECT_MARGIN = 0.03  # the least share by which the real rows must beat the teacher in the folds
CRISP_SHARE = 0.15  # of the teacher's blend that goes to the direct rule, which chance seldom gives
OVERFITTED = 1.6  # validation cost over training cost, beyond which a longer search is worse
SYNTHETIC_ROWS = (16_000, 48_000)  # fewer are overfitted in their turn, and more cost time
SYNTHETIC_PER_REAL_ROW = 4

# With `max_time`, the share of it by which each stage must end, so that the final search gets some
TIME_TO_START_TEACHING = 0.25  # any later, and the teacher could not finish
TIME_FOR_DIRECT_FOLDS = 0.3
TIME_FOR_TEACHER = 0.55
TIME_FOR_TAUGHT_FOLDS = 0.7

# A rate of 0 on the rows searched is not 0 on new ones. These give the rows, of each class, that a
# rule is taken to have got right by chance.
CHANCE_ROWS_PER_NODE = 0.25
CHANCE_GROWTH = 0.02  # times the square root of the rows, where that is more

# What a test must save in error rate, for a larger rule to be offered. On many rows the folds can
# tell a smaller gain, so it is at most TEST_EVIDENCE over the square root of a class's rows.
TEST_PRICE = 3.2e-4
TEST_EVIDENCE = 0.03
RARE_TEST = 0.4  # times a test's price, on top, for one that few neighbouring rules and folds use
# What an equality on a number, or a column that pulls both ways, must save in error rate: these
# rows of a class, or this share of the square root of its rows where that is more.
CLEAR_ROWS = 1.0
CLEAR_SHARE = 0.04
NOISY_EVIDENCE = 12  # times the folds' cost, times that again on top, on rows with no teacher

# The menu
SIZE_LIMITS = (1, 2, 3, 4, 6, 8, 12)  # it keeps the best rules within each, for `choose`
ORDERING_ROWS = 4000  # that show which parts of a rule matter most
NOTICEABLE_RATE = 0.005  # a rule must beat every smaller one by this much on one rate,
NOTICEABLE_SHARE = 0.05  # or by this share of that rate if that is less
OVERLAP_ROWS = 2  # that a class borrows, as a rule flags new rows of it though it flagged none
MOST_COST_LEVELS = 8  # budgets for the columns' costs, each with a search of its own
MOST_SCORED_RULES = 40  # in `predict_proba`, whose time grows with them
MOST_SCORED_TESTS = 60
MOST_SCORED_PATTERNS = 20_000  # distinct rows that the score's regression is fitted on
MOST_SCORE_SCALE = 1.25  # a taught score can be too timid, so validation may stretch it this far

# A card. Its losses are log-likelihoods, on the scale of the effective number of real rows.
LEAST_TERM_ROWS = 5  # in a band or a pair; fewer are too few to review
VALIDATED_ROWS = 1500  # of the rarer class, beyond which more folds would tell nothing new
CARD_FOLD_ROWS = 2**15  # that a fold learns from, or
CARD_FOLD_ROWS_PER_RARE = 25  # this many for each row of the rarer class, where that is more
CARD_STEPS = 100  # of the final search
CARD_PATIENCE = 20  # steps without a gain that end it
CARD_FOLD_SWAPS = 4  # steps in a fold, beyond one for each test
CARD_FOLD_PATIENCE = 2  # a fold only has to show which size is best
VALIDATED_SCALES = (1, 0.6)  # of a fold's log-odds, so that one that is too sure is not called bad
CHANCE_GAIN = 5.5  # on validation rows, which pure noise seldom reaches
TESTS_PER_GAIN = 3  # beyond that, so that weak evidence gives a small card
SAME_LOSS = 1.0  # a larger card must gain more than this on real rows, or the folds cannot tell
SAME_COST = 0.01  # the share of the folds' cost that dearer columns must save
TIGHT_BUDGET = 0.015  # an FPR that a card's strictest cut-off should reach
TESTS_FOR_TIGHT_BUDGETS = 8  # that it may take on for that
TAUGHT_GROWTH = 1.5  # of the folds' best size, as the final search has five times their rows
# The ridge, and what a test, a pair, a column and a change of direction must gain. A teacher has
# smoothed the noise away already, so its penalties are lighter.
DIRECT_PENALTIES = (0.5, 0.7, 0.7, 0.3, 3.0)
TAUGHT_PENALTIES = (0.03, 0.01, 0.03, 0.02, 0.8)
TERM_PRICE = 1e-4  # of a test, for each row of a class, to keep out a teacher's quirks
FINAL_COLUMN_PENALTY = 4.0  # on real rows: about what a useless column's best threshold gains
