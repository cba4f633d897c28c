"""The search behind `ScorecardClassifier`: terms for a logistic regression, then whole points."""
