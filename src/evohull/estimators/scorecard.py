"""One points card, whose cut-offs trace the whole ROC curve."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from evohull.cards.card import Card
from evohull.cards.menu import CardMenu, as_card_menu
from evohull.errors import DataWarning, EvohullError, option, suggestion
from evohull.estimators.search_classifier import SEARCH_CONSTRAINTS, SearchClassifier, check_markers
from evohull.fitting.card_fitter import CardFitter
from evohull.fitting.cut_offs import card_menu
from evohull.fitting.fitter import Setup
from evohull.fitting.monotone import Monotone
from evohull.fitting.training import Training
from evohull.labelled.labels import Label
from evohull.labelled.sample import Sample
from evohull.menus.menu import Menu
from evohull.models.card_record import card_record
from evohull.models.records import CardRecord
from evohull.rules.inputs import Inputs
from evohull.rules.rule_files import is_reversed
from evohull.table.spelling import folded


class ScorecardClassifier(SearchClassifier):
    """One card of whole points. Each cut-off is a rule, and flags all that a higher one does.

    Parameters
    ----------
    max_tests : int, default=32
        The most tests on the card. Cross-validation picks fewer where more do not help.
    max_columns : int or None, default=None
        The most columns that the card may read.
    column_costs : dict or None, default=None
        What each column costs to obtain. One that is not listed is free, and one that is tested
        twice is paid for once. The fit also keeps cheaper cards, for `choose(max_cost=...)`.
    max_points : int or None, default=None
        The most points for any band or combination. By default they are as small as the fit allows.
    pairs : bool, default=True
        Whether points may go to a pair of tests. Without, the card has only each column's bands.
    pos_label : label or None, default=None
        The class that points are evidence of. By default 1 or True, or else the rarer label.
    teacher : "auto", classifier or None, default="auto"
        "auto" learns from a built-in ensemble where cross-validation shows that it helps. None
        learns from the rows alone. A classifier of your own is turned into a card: as it is if
        fitted, and otherwise after fitting clones of it.
    monotone : dict or None, default=None
        For a column, 1 if a higher value may only add points, and -1 if only a lower. Yes is above
        no, and an ordered categorical keeps its order. For other categories, give a list of them
        from the safest. Any other column changes direction only on clear evidence.
    min_support : float, default=0
        Each term, and each band of a number, holds at least this many training rows, or this share
        of them if below 1. Weights play no part in it.
    card : Card, str or None, default=None
        A card of your own. Nothing is then learnt but its risks, and its cut-offs' rates.
    max_time : float or None, default=None
        Seconds after which to stop with the best found so far. Ctrl-C does the same.
    n_jobs : int or None, default=None
        Threads: one by default, or -1 for all cores. The model is the same for any number.
    verbose : bool, default=False
        Show a progress bar on standard error.
    random_state : int, RandomState or None, default=0
        One seed gives one model.

    Attributes
    ----------
    card_ : Card
        The points, and the risk of each total.
    rules_ : list of Rule
        The cut-offs on the hull, from the strictest. `menu_.rules` has them all.
    taught_ : bool
        Whether the card came from a teacher.

    Examples
    --------
    >>> from evohull import ScorecardClassifier
    >>> X = {"smoker": [0, 0, 0, 0, 1, 1, 1, 1], "old": [0, 0, 1, 1] * 2}
    >>> counts = [900, 100, 690, 310, 820, 180, 530, 470]
    >>> model = ScorecardClassifier().fit(X, [0, 1] * 4, counts=counts)
    >>> print(model.choose(max_fpr=0.2))
    IF AT LEAST 3 POINTS OF (old = 1: +2, smoker = 1: +1)
    THEN 1 ELSE 0
    """

    _menu_type = CardMenu
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "max_points": [Interval(Integral, 1, None, closed="left"), None],
        "pairs": ["boolean"],
        "card": [Card, str, None],
        **SEARCH_CONSTRAINTS,
    }

    def __init__(
        self,
        max_tests: int = 32,
        *,
        max_columns: int | None = None,
        column_costs: Mapping[str, float] | None = None,
        max_points: int | None = None,
        pairs: bool = True,
        pos_label: Label | None = None,
        teacher: Any = "auto",
        monotone: Monotone | None = None,
        min_support: float = 0,
        card: Card | str | None = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.max_tests = max_tests
        self.max_columns = max_columns
        self.column_costs = column_costs
        self.max_points = max_points
        self.pairs = pairs
        self.pos_label = pos_label
        self.teacher = teacher
        self.monotone = monotone
        self.min_support = min_support
        self.card = card
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @property
    def card_(self) -> Card:
        """The points, and the risk of each total."""
        return as_card_menu(self.model_).card

    @property
    def _given_card(self) -> Card | None:
        return Card.parse(self.card) if isinstance(self.card, str) else self.card

    @property
    def _needed_columns(self) -> list[str]:
        return list(card.columns) if (card := self._given_card) else []

    def _learn(self, training: Training, setup_for: Callable[[Sample], Setup]) -> Menu:
        if given := self._given_card:
            return self._measured(given, training)
        fitter = CardFitter(setup_for(training.sample), self.pairs)
        run = fitter.best_run()
        self.taught_ = run.source.is_taught
        menus: list[CardMenu] = []
        for found in list(fitter.cards(run, self.max_points))[::-1]:
            menu = card_menu(found.terms, training, fitter.sample, found if fitter.folds else None)
            menus.insert(0, as_card_menu(menu))
            training = replace(training, schema=menu.schema)  # the best card's is saved for all
        return replace(menus[0], cheaper=tuple(replace(menu, digest=None) for menu in menus[1:]))

    def _measured(self, card: Card, training: Training) -> Menu:
        for name in ("max_columns", "max_points", "monotone", "min_support"):
            if getattr(self, name):
                raise EvohullError(
                    f"A given card is measured as it is, so {option(name)} cannot apply."
                )
        check_markers(card.inputs, training, "The card")
        inputs = Inputs.of((part for part, _ in card.terms), training.schema)  # checks the kinds
        for name, named in inputs.named.items():
            levels = training.sample.table.column(name).levels
            for value in sorted(map(str, named - set(levels))) if levels else ():
                message = (
                    f"No row has the card's {value!r} in {name!r}. {suggestion(value, levels)}"
                )
                if folded(value) in map(folded, levels):
                    raise EvohullError(message)
                warnings.warn(message, DataWarning, stacklevel=4)
        if card.has_labels and is_reversed(card.positive, training.positive, training.negative):
            raise EvohullError(
                f"The card's points are for {card.positive!r}, but the fit flags "
                f"{training.positive!r}. Name the card's label as the positive one."
            )
        menu = as_card_menu(card_menu(card.terms, training, training.sample, None))
        if card.terms and not menu.score.slope:
            raise EvohullError(
                f"On these rows, more points do not make {training.positive!r} likelier. If the "
                "card's higher scores are the safer ones, reverse its signs."
            )
        return menu

    def _model_record(self) -> CardRecord:
        return card_record(as_card_menu(self.model_))
