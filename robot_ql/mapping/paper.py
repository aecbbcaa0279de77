"""Scans and photographs of a plan, whose paper is grey, tinted, grainy or unevenly lit."""

import numpy as np
from scipy import ndimage
from skimage.measure import block_reduce

from robot_ql.arrays import Bools, Floats, Ints

_CLEAN_WHITE, _WHITE, _DARKEST_PAPER = 248, 230, 140
_BLOCK = 0.1
_MOST_BLOCKS = 400
_SEED_AREA = 1.0
_SAME_PAPER = 0.06
_INK = 0.85
_GRAINY_SHARE = 0.002
_ROUNDS = 8


def floor_of_scan(grey: Ints, resolution: float) -> Bools | None:
    """Where a plan shows bare paper. None if the paper is white, or there is none: plain thresholds read those."""
    step = max(round(_BLOCK / resolution), max(grey.shape) // _MOST_BLOCKS, 1)
    whole = grey[: grey.shape[0] // step * step, : grey.shape[1] // step * step]
    if not whole.size:
        return None
    blocks = block_reduce(whole, step, np.mean)
    is_even = ndimage.morphological_gradient(blocks, 3) < 2 * _SAME_PAPER * blocks
    candidates = is_even & _on_the_sheet(blocks)
    if not candidates.any():
        return None
    # The floor is the brightest thing of any size. Unknown space and furniture are darker.
    seed = np.sort(blocks[candidates])[::-1][: round(_SEED_AREA / (step * resolution) ** 2) + 1][-1]
    if seed < _DARKEST_PAPER:
        return None
    paper, is_paper = _lighting(blocks, candidates, seed)
    darkest = block_reduce(whole, step, np.min)
    if np.mean(darkest[is_paper] < _WHITE) < _GRAINY_SHARE or np.percentile(blocks[is_paper], 1) > _CLEAN_WHITE:
        return None
    cells = np.ix_(*((np.arange(grey.shape[axis]) // step).clip(max=blocks.shape[axis] - 1) for axis in (0, 1)))
    threshold = (_INK * paper).astype(np.uint8)[cells]
    # Grain is a pixel here and there. A line is continuous, however thin.
    marks, _ = ndimage.label(grey < threshold, np.ones((3, 3)))
    is_grain = np.bincount(marks.ravel()) <= 3
    is_grain[marks[grey < threshold // 2]] = False
    return np.asarray((marks == 0) | is_grain[marks])


def _on_the_sheet(blocks: Floats) -> Bools:
    """All but the white of a scanner's lid round a darker sheet."""
    white = blocks >= _WHITE
    if np.concatenate([white[0], white[-1], white[:, 0], white[:, -1]]).mean() < 0.75 or white.all():
        return np.ones_like(white)
    sheet = ndimage.binary_fill_holes(~white)
    box = ndimage.find_objects(sheet.view(np.uint8))[0]
    # The walls of a plan on white paper enclose little, if its front door is open.
    return np.asarray(sheet if sheet[box].mean() > 0.5 else np.ones_like(white))


def _lighting(blocks: Floats, candidates: Bools, seed: float) -> tuple[Floats, Bools]:
    """The paper's grey everywhere, as a quadratic surface, and the blocks that show it. They spread from the seed."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in blocks.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    paper, is_paper = np.full(blocks.shape, seed), np.zeros_like(candidates)
    for _ in range(_ROUNDS):
        is_paper |= candidates & (np.abs(blocks - paper) <= _SAME_PAPER * paper)
        greys = blocks[is_paper]
        paper = (terms @ np.linalg.lstsq(terms[is_paper], greys, rcond=None)[0]).clip(greys.min(), greys.max())
    return paper, is_paper
