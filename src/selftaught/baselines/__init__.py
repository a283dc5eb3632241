"""The methods that Wang, Nie and Huang (2013) compare with. The docs say where ours may differ."""

from selftaught.baselines.green import GreensFunction
from selftaught.baselines.ktw import KTW
from selftaught.baselines.mlft import MLFT
from selftaught.baselines.mlls import MLLS
from selftaught.baselines.stc import STC
from selftaught.baselines.svm import SVM
from selftaught.baselines.tsvm import TSVM

__all__ = ["KTW", "MLFT", "MLLS", "STC", "SVM", "TSVM", "GreensFunction"]
