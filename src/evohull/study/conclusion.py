"""What a study showed, in a few sentences."""

import numpy as np

from evohull.study.results import StudyResults

_NAMES = {"cost": "held-out cost", "accuracy": "accuracy on the test rows"}


def conclusion(results: StudyResults) -> str:
    """By held-out cost if every run has one, and otherwise by accuracy. Neither sees a test row."""
    cells = [(dataset, method) for dataset in results.datasets for method in results.methods]
    n_known = {name: sum(bool(results.values(name, *cell)) for cell in cells) for name in _NAMES}
    measure = max(n_known, key=n_known.__getitem__)
    ranks, p_value = results.friedman(measure)
    if not ranks:
        return "No data set has results for every method, so none can be called the best."
    shared = [d for d in results.datasets if all(results.values(measure, d, m) for m in ranks)]

    def mean(method: str) -> str:
        means = [np.mean(results.values(measure, dataset, method)) for dataset in shared]
        return f"{100 * np.mean(means):.2f}"

    best, *others = sorted(ranks, key=ranks.__getitem__)
    where = f"By {_NAMES[measure]}, over {len(shared)} data set{'s' * (len(shared) > 1)}"
    if not others:
        return f"{where}, {best} has a mean of {mean(best)}. There is no other method to compare."
    wins, draws, losses = results.win_draw_loss(measure, best, others[0], datasets=shared)
    sentences = [
        f"{where}, {best} ranks first.",
        f"Its mean rank is {ranks[best]:.2f}, and its mean {mean(best)}.",
        f"Next is {others[0]}, with {ranks[others[0]]:.2f} and {mean(others[0])}.",
        f"Against it, {best} wins on {wins}, draws on {draws} and loses on {losses}"
        + (", so these runs do not show it to be the better." if wins <= losses else "."),
    ]
    if p_value is not None:
        verdict = "differ by more than chance" if p_value < 0.05 else "could differ by chance"
        sentences.append(f"The ranks of all the methods {verdict} (Friedman p = {p_value:.2g}).")
    return " ".join(sentences)
