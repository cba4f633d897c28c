"""MOGAEC: members evolved on subsets of the rows, then a small voting ensemble of them."""
