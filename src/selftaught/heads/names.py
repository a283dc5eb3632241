"""Class names as a prior: zero-shot scores are the mean, and the labels fit only what those leave over."""

from dataclasses import dataclass

import numpy as np

from selftaught.learning.block_kernels import BlockKernels, BlockWeights, LinearMap
from selftaught.learning.ridge import Ridge

_CHANCE = 1.0  # standard errors within which the names' fit to the labels counts as luck


@dataclass(frozen=True)
class ZeroShot:
    """Scores from one feature block and a direction per class, centred and of unit variance."""

    block: int
    weights: np.ndarray
    bias: np.ndarray
    scores: np.ndarray  # of every row of the features

    @classmethod
    def of(cls, features: BlockKernels, block: int, directions: np.ndarray) -> "ZeroShot":
        """Scores a block along `directions`. A class without a name has one of zeros, and scores 0."""
        named = directions.any(axis=1)
        weights = (directions - (named.sum() > 1) * np.outer(named, directions[named].mean(axis=0))).T
        scores = features.blocks[block] @ weights
        means = scores.mean(axis=0)  # some names are near everything
        gain = 1 / ((scores - means)[:, named].std() + 1e-9)
        return cls(block, gain * weights, -gain * means, (gain * (scores - means)).astype(np.float32))

    def weight(self, ridge: Ridge, rows: np.ndarray, targets: np.ndarray) -> float:
        """Fits the scores' weight by generalised least squares on the labelled `rows`, under their `ridge`.

        It is 0 unless the names agree with the labels more than by chance.
        """
        scores = self.scores[rows]
        dual = ridge.dual(scores)
        fit, size = np.sum(dual * targets), np.sum(dual * scores) + 1e-9
        chance = np.sum((dual - dual.mean(axis=0)) ** 2) * targets.mean()  # the variance, for shuffled labels
        return float(max(0, fit - _CHANCE**2 * chance / max(fit, 1e-9)) / size)

    def added_to(self, head: LinearMap, weight: float) -> LinearMap:
        """The `head` with these scores added to each of its sets of scores."""
        n_sets, blocks = len(head.bias) // len(self.bias), list(head.channels)
        extra = np.tile(weight * self.weights, n_sets).astype(np.float32)
        blocks[self.block] = BlockWeights(blocks[self.block].weights + extra, None)
        return LinearMap(blocks, head.bias + np.tile(weight * self.bias, n_sets))
