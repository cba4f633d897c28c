"""Other learners of two classes, to compare with. Each gives a score for the positive one."""
