"""Writing a figure whose parts move as a GIF."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from robot_ql.files import atomic_write

Frame = TypeVar("Frame")

_LAST_IMAGE_MILLISECONDS = 1800


def save_animation(
    path: str | Path,
    figure: Figure,
    moving: Sequence[Artist],
    set_to: Callable[[Frame], None],
    frames: Sequence[Frame],
    milliseconds: int = 70,
) -> None:
    """An image for each frame, in a loop that lingers on the last.

    `set_to(frame)` changes the `moving` artists, which are drawn in their order over the rest of the figure.
    The last frame is drawn first, and its colours serve for all.
    """
    canvas = FigureCanvasAgg(figure)
    for artist in moving:
        artist.set_animated(True)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    def render(frame: Frame) -> Image.Image:
        set_to(frame)
        canvas.restore_region(background)
        for artist in moving:
            figure.draw_artist(artist)
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    # One palette for all, so that the GIF stores only what changes.
    palette = render(frames[-1]).quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (render(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [milliseconds] * len(rest) + [_LAST_IMAGE_MILLISECONDS]
    with atomic_write(Path(path)) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
