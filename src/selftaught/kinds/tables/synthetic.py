"""Made-up rows that lie where the real ones do, so that a model can have landmarks and hold no row."""

import numpy as np

GROUP_SIZE = 3  # the fewest near rows among which a cell cannot be traced to its row


def near_groups(points: np.ndarray) -> np.ndarray:
    """Row numbers, (groups, members), by halving along about the principal axis. A remainder is left out."""

    def split(rows: np.ndarray) -> list[np.ndarray]:
        n_groups = len(rows) // GROUP_SIZE
        if n_groups < 2:
            return [rows[:GROUP_SIZE]]
        centred = points[rows] - points[rows].mean(axis=0)
        scores = centred @ centred[np.einsum("ij,ij->i", centred, centred).argmax()]
        order, cut = rows[np.argsort(centred @ (scores @ centred))], n_groups // 2 * GROUP_SIZE
        return split(order[:cut]) + split(order[cut:])

    return np.array(split(np.arange(len(points))))


def swapped_cells(cells: np.ndarray, groups: np.ndarray, n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """Data swapping: rows that take the groups in turn, and each cell from a random member.

    A group's cells are sorted first, so that not even the seed tells which were in one row.
    """
    ordered, width = np.sort(cells[groups], axis=1), cells.shape[1]
    members = rng.integers(groups.shape[1], size=(n_rows, width))
    return ordered[np.arange(n_rows)[:, None] % len(groups), members, np.arange(width)]
