"""A bag's tree of frames (tf), as far as a robot on a flat floor needs it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from robot_ql.arrays import Floats
from robot_ql.geometry import Pose, wrap

Sample = tuple[float, ...]
"""Seconds, then x, y and z, then a quaternion's x, y, z and w."""


def frame_name(given: str) -> str:
    """ROS 1 writes a frame with or without a leading slash."""
    return given.lstrip("/")


def sample(seconds: float, at: Any, turn: Any) -> Sample:
    return seconds, at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w


class FrameTree:
    """Each frame's parent, and where the frame was in that parent as time went by."""

    def __init__(self) -> None:
        self.parents: dict[str, str] = {}
        self.samples: dict[str, list[Sample]] = defaultdict(list)

    def add(self, parent: str, child: str, placed: Sample) -> None:
        if self.parents.setdefault(child, parent) == parent:
            self.samples[child].append(placed)

    def lineage(self, frame: str) -> list[str]:
        """The frame and its ancestors, up to the root."""
        frames = [frame]
        while (parent := self.parents.get(frames[-1])) is not None and parent not in frames:
            frames.append(parent)
        return frames

    def fixed(self, frame: str, base: str) -> Floats | None:
        """The 4 by 4 matrix that places one frame in another, by the first transforms, if any join the two."""
        up, down = self.lineage(frame), self.lineage(base)
        shared = next((each for each in up if each in down), None)
        if shared is None:
            return None
        return np.asarray(np.linalg.inv(self._chain(down[: down.index(shared)])) @ self._chain(up[: up.index(shared)]))

    def _chain(self, frames: list[str]) -> Floats:
        total = np.eye(4)
        for frame in frames:
            first, link = self.samples[frame][0], np.eye(4)
            link[:3, :3], link[:3, 3] = Rotation.from_quat(first[4:]).as_matrix(), first[1:4]
            total = link @ total
        return total


def poses_at(samples: Sequence[Sample], times: Sequence[float]) -> list[Pose]:
    """Poses on the floor, interpolated between the samples and held beyond their ends."""
    rows = np.array(samples)
    rows = rows[np.isfinite(rows).all(axis=1)]
    seconds, x, y, _, i, j, k, w = rows[np.argsort(rows[:, 0], kind="stable")].T
    headings = np.unwrap(np.arctan2(2 * (w * k + i * j), w * w + i * i - j * j - k * k))
    parts = (np.interp(times, seconds, part).tolist() for part in (x, y, headings))
    return [Pose(x, y, wrap(heading)) for x, y, heading in zip(*parts, strict=True)]
