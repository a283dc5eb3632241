"""Learning from usual samples alone, to find the unusual ones."""

from selftaught.classifier.one_class.estimator import SelfTaughtOneClass, Verdict

__all__ = ["SelfTaughtOneClass", "Verdict"]
