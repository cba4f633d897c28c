"""The search behind `HullClassifier`: small rules, varied with the help of the rows."""
