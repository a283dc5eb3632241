"""Dense RootSIFT: histograms of oriented gradients on a regular grid."""

import numpy as np

from selftaught.solvers.jit import kernel

_DIRECTIONS = 8


def gradient_windows(grey: np.ndarray, cell: int = 4, span: int = 4, floor: float = 0.01) -> np.ndarray:
    """A descriptor of `span` x `span` cells at every step of one cell: (rows, columns, 8 * span**2).

    `grey` holds values from 0 to 1. Descriptors are square roots of shares, so of unit length, except
    where the mean gradient nears `floor`.
    """
    if min(grey.shape) < max(2, cell * span):
        raise ValueError("the image is smaller than one descriptor")
    down, across = _gradients(np.ascontiguousarray(grey, np.float32))
    cells = _histograms(down, across, np.arctan2(down, across), cell)
    return _descriptors(np.sqrt(cells[1:-1, 1:-1]), span, np.float32(floor * (cell * span) ** 2))


@kernel
def _gradients(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.gradient`, which is slow on small images."""
    (height, width), half = grey.shape, np.float32(0.5)
    down, across = np.empty_like(grey), np.empty_like(grey)
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        gain, row = np.float32(1 / (below - above)), grey[y]
        for x in range(width):
            down[y, x] = (grey[below, x] - grey[above, x]) * gain
        for x in range(width - 2):
            across[y, x + 1] = (row[x + 2] - row[x]) * half
        across[y, 0], across[y, width - 1] = row[1] - row[0], row[width - 1] - row[width - 2]
    return down, across


@kernel
def _histograms(down: np.ndarray, across: np.ndarray, angles: np.ndarray, cell: int) -> np.ndarray:
    """Shares each gradient among its two nearest directions and four nearest cells; the rim is spare."""
    n_rows, n_columns = down.shape[0] // cell, down.shape[1] // cell
    top, left = down.shape[0] % cell // 2, down.shape[1] % cell // 2
    cells = np.zeros((n_rows + 2, n_columns + 2, _DIRECTIONS), np.float32)
    width, one = n_columns * cell, np.float32(1)
    # A band of pixel rows between two cell centres is summed first, per pixel column.
    band = np.zeros((2, width, _DIRECTIONS), np.float32)
    for y in range(n_rows * cell):
        row = (2 * y + 1 + cell) // (2 * cell)
        lower = np.float32((y + 0.5) / cell + 0.5 - row)
        dy, dx, angle = down[top + y, left:], across[top + y, left:], angles[top + y, left:]
        for x in range(width):
            turn = angle[x] * np.float32(_DIRECTIONS / (2 * np.pi)) + np.float32(_DIRECTIONS)
            first, size = np.int32(turn), np.sqrt(dy[x] * dy[x] + dx[x] * dx[x])
            share = (turn - np.float32(first)) * size
            for direction, vote in (first, size - share), (np.int32(first + 1), share):
                band[0, x, direction & (_DIRECTIONS - 1)] += vote * (one - lower)
                band[1, x, direction & (_DIRECTIONS - 1)] += vote * lower
        if (2 * y + 3 + cell) // (2 * cell) > row or y == n_rows * cell - 1:
            for x in range(width):
                column = (2 * x + 1 + cell) // (2 * cell)
                right = np.float32((x + 0.5) / cell + 0.5 - column)
                for side in range(2):
                    for k in range(_DIRECTIONS):
                        cells[row + side, column, k] += band[side, x, k] * (one - right)
                        cells[row + side, column + 1, k] += band[side, x, k] * right
                        band[side, x, k] = 0
    return cells


@kernel
def _descriptors(roots: np.ndarray, span: int, floor: np.float32) -> np.ndarray:
    n_rows, n_columns, length = len(roots) - span + 1, roots.shape[1] - span + 1, span * _DIRECTIONS
    windows, flat = np.empty((n_rows, n_columns, span * length), np.float32), roots.reshape(len(roots), -1)
    for y in range(n_rows):
        for x in range(n_columns):
            window, mass = windows[y, x], floor
            for i in range(span):
                source, target = flat[y + i, x * _DIRECTIONS :], window[i * length :]
                for k in range(length):
                    target[k] = source[k]
                    mass += source[k] * source[k]
            gain = np.float32(1) / np.sqrt(mass)
            for k in range(span * length):
                window[k] *= gain
    return windows
