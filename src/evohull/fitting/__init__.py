"""From training rows to a menu: folds, searches, the teacher and estimates for new rows."""
