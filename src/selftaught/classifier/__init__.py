"""SelfTaughtClassifier: the estimators that users hold, cross-validation and evidence."""

from selftaught.classifier.estimator import SelfTaughtClassifier
from selftaught.classifier.evidence import Evidence, Interval
from selftaught.classifier.loading import load
from selftaught.classifier.results import HeldOut, Prediction, RankedPrediction, Suggestion
from selftaught.classifier.task import Task
from selftaught.classifier.transformer import SelfTaughtFeatures

__all__ = [
    "Evidence",
    "HeldOut",
    "Interval",
    "Prediction",
    "RankedPrediction",
    "SelfTaughtClassifier",
    "SelfTaughtFeatures",
    "Suggestion",
    "Task",
    "load",
]
