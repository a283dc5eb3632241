"""Events in long recordings: learning them from marks, and finding them."""

from selftaught.classifier.events.detector import Event, SelfTaughtDetector, estimator_for
from selftaught.classifier.events.evidence import EventEvidence

__all__ = ["Event", "EventEvidence", "SelfTaughtDetector", "estimator_for"]
