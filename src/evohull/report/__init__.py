"""What people look at: plots on Matplotlib axes, and the HTML report."""

from evohull.report.ensemble_displays import EnsembleHistoryDisplay, FrontDisplay
from evohull.report.page import ensemble_report, rule_report
from evohull.report.rule_displays import (
    ColumnUseDisplay,
    CostCurveDisplay,
    HullDisplay,
    NetBenefitDisplay,
    PrecisionRecallDisplay,
)
from evohull.report.tree_display import RuleTreeDisplay

__all__ = [
    "ColumnUseDisplay",
    "CostCurveDisplay",
    "EnsembleHistoryDisplay",
    "FrontDisplay",
    "HullDisplay",
    "NetBenefitDisplay",
    "PrecisionRecallDisplay",
    "RuleTreeDisplay",
    "ensemble_report",
    "rule_report",
]
