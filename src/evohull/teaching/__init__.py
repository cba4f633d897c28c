"""Small rules learnt from the rows, and from a stronger model of them."""
