"""What a model file keeps of the table head."""

from dataclasses import dataclass, replace

import numpy as np

from selftaught.features.cells import Cells
from selftaught.features.front_end import Blocks, FrontEnd
from selftaught.heads.tables.discriminant import Discriminant
from selftaught.heads.tables.trees import Trees
from selftaught.learning.block_kernels import LinearMap
from selftaught.store import stored


@stored("table-blend")
@dataclass
class Blend:
    cells: Cells
    ridge: LinearMap | None
    others: list[Trees | Discriminant]
    weights: np.ndarray  # of the others; the ridge has the rest

    def scores(self, blocks: Blocks) -> np.ndarray:
        return self.beside(self.ridge.scores(blocks) if self.ridge else None, self.cells(blocks))

    def beside(self, ridge: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
        """Blends the `ridge`'s scores of `rows` with the others'. Only the ridge scores "none of these"."""
        scores = sum(w * head.scores(rows) for w, head in zip(self.weights, self.others, strict=True))
        if ridge is None:
            return np.asarray(scores)
        if ridge.shape[1] > (n_classes := np.shape(scores)[1]):
            membership = ridge[:, n_classes:].sum(axis=1, keepdims=True).clip(0, 1)
            scores = np.hstack([scores, scores * membership])
        return (1 - self.weights.sum()) * ridge + scores

    def folded(self, front_end: FrontEnd) -> tuple[FrontEnd, "Blend"]:
        """The same scores with less work; see `FrontEnd.folded`."""
        if self.ridge is None:
            return front_end, self
        front_end, ridge = self.ridge.folded(front_end)
        return front_end, replace(self, ridge=ridge)
