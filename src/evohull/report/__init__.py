"""What people look at: plots on Matplotlib axes, and the HTML report."""

from evohull.report.calibration_display import CalibrationDisplay
from evohull.report.ensemble_displays import EnsembleHistoryDisplay, FrontDisplay
from evohull.report.ensemble_page import ensemble_report
from evohull.report.evaluation_page import evaluation_report
from evohull.report.rule_displays import (
    ColumnUseDisplay,
    CostCurveDisplay,
    HullDisplay,
    NetBenefitDisplay,
    PrecisionRecallDisplay,
)
from evohull.report.rule_page import rule_report
from evohull.report.tree_display import RuleTreeDisplay

__all__ = [
    "CalibrationDisplay",
    "ColumnUseDisplay",
    "CostCurveDisplay",
    "EnsembleHistoryDisplay",
    "FrontDisplay",
    "HullDisplay",
    "NetBenefitDisplay",
    "PrecisionRecallDisplay",
    "RuleTreeDisplay",
    "ensemble_report",
    "evaluation_report",
    "rule_report",
]
