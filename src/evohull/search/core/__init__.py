"""What both searches share: candidate tests as rows of bits, and trees evaluated on them."""
