"""Why a model answers as it does: which places, words or columns its answer rests on."""

from selftaught.classifier.explaining.explanation import Explanation, explain, explanations

__all__ = ["Explanation", "explain", "explanations"]
