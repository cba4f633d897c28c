"""The values that steer the search for a card, each with its reason.

Losses and penalties are log-likelihoods, on the scale of the effective number of real rows.
"""

# The loss is this share of the log loss, and for the rest twice the squared error, which curves
# alike at even odds. The squared error is the mean cost over all ratios of costs, and so suits a
# small card better. The log loss keeps the ends of the scale, and tight budgets, in order.
LOG_SHARE = 0.3

MOST_TESTS_IN_A_TERM = 2  # a third test gained nothing on held-out rows, and is harder to read

# The candidates of one step. Histograms propose them, and each is then judged beside the others.
SINGLES = 12  # columns whose best test is tried alone
PARENTS = 5  # terms, or parts of them, that are tried with one more test
CHILDREN = 4  # columns tried for each parent
SHIFTED = 4  # tests whose thresholds are moved a little
CARRIED_OVER = 16  # the best that were not taken, which may be next
SCANNED_COLUMNS = 48  # for each parent, so that a wide table costs no more

# A new test is worth this share of the best gain on offer, so a good swap goes before an addition.
TEST_PRICE = 0.5

# Whole points may lose this much, plus this share of what the card gains, for being small.
ROUNDING_LOSS = 0.04
ROUNDING_SHARE = 0.001
MOST_POINTS = 40  # for one term. Finer points than these gain nothing
