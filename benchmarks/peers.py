"""Other libraries' models, each with its settings tuned on the training rows."""

import numpy as np
from lightgbm import Dataset, LGBMClassifier, cv, early_stopping


def tuned_lightgbm(X, y):
    """With the trees' size and number chosen by cross-validation."""
    n_classes, trials = len(np.unique(y)), []
    usual = (
        {"objective": "multiclass", "num_class": n_classes}
        if n_classes > 2
        else {"objective": "binary"}
    )
    usual |= {
        "learning_rate": 0.05 if len(y) * (n_classes - 1) < 5000 else 0.15,
        "verbose": -1,
        "n_jobs": 1,
    }
    usual |= {"min_child_samples": 20 if len(y) > 500 else 8, "colsample_bytree": 0.7}
    for n_leaves in (2, 6, 31):
        settings, stop = usual | {"num_leaves": n_leaves}, early_stopping(30, verbose=False)
        losses, _ = cv(settings, Dataset(X, y), 600, nfold=3, callbacks=[stop]).values()
        trials.append((losses[-1], settings | {"n_estimators": len(losses)}))
    return LGBMClassifier(**min(trials, key=lambda trial: trial[0])[1]).fit(X, y)
