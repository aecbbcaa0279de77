"""The pose graph, optimised by Gauss-Newton with SciPy's sparse LU.

A step is a twist of the map's frame at each of some control nodes, interpolated over the nodes between them. With
every node a control this is the usual method. With a fixed number, a solve costs the same however long the run.
"""

import math

import numpy as np
from scipy.sparse import bsr_array
from scipy.sparse.linalg import splu

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import inlined, kernel
from robot_ql.geometry import Pose
from robot_ql.mapping.slam.frames import ORIGIN, carried
from robot_ql.mapping.slam.growing import Rows
from robot_ql.mapping.slam.slicing import Sliced

MAP_FRAME = 0
"""The node that never moves."""

# An edge's columns: two nodes, the second's pose as seen from the first, the information's upper triangle, a flag.
_START, _END, _MOTION, _INFORMATION, _ROBUST = 0, 1, 2, 5, 11
_CAUCHY_CHI_SQUARED = 25.0
_SPREAD_CONTROLS, _RECENT_CONTROLS, _RECENT_SPACING = 70, 20, 6
_EDGES_AT_ONCE, _EDGE_MICROSECONDS, _BLOCK_MICROSECONDS = 4000, 0.2, 1.2
_NONE = -1


class PoseGraph:
    """Poses, and measurements of one from another."""

    def __init__(self) -> None:
        self._poses, self._edges = Rows(3), Rows(12)
        self._poses.append(ORIGIN)
        self.optimisations = 0

    @property
    def poses(self) -> Floats:
        return self._poses.array

    def pose(self, node: int) -> Pose:
        return Pose(*self._poses.array[node].tolist())

    def add_node(self, pose: Pose) -> int:
        return self._poses.append(pose)

    def add_edge(self, start: int, end: int, motion: Pose, information: tuple[float, ...], robust: bool = False) -> int:
        """`information` is xx, xy, xt, yy, yt and tt, in the axes of `start`. A `robust` edge has a Cauchy kernel."""
        return self._edges.append((start, end, *motion, *information, robust))

    def make_robust(self, edge: int) -> None:
        self._edges.array[edge, _ROBUST] = True

    def optimise(self, iterations: int, settled: float, coarse: bool) -> Sliced[None]:
        """Until no node moves by `settled` metres. Nodes that are added meanwhile follow the last that was here."""
        poses, edges = self.poses.copy(), self._edges.array
        if len(poses) < 3:
            return
        controls = self._controls() if coarse else np.arange(1, len(poses))
        shares = np.interp(np.arange(len(poses)), controls, np.arange(len(controls)))
        for _ in range(iterations):
            most = min(len(controls) ** 2, (16 if coarse else 2) * len(edges) + len(controls))
            heads, links = np.full(len(controls), _NONE), np.empty((most, 2), np.int64)
            blocks, gradient, count = np.empty((most, 3, 3)), np.zeros((len(controls), 3)), 0
            for first in range(0, len(edges), _EDGES_AT_ONCE):
                some = edges[first : first + _EDGES_AT_ONCE]
                count = _linearise(poses, some, shares, heads, links, blocks, gradient, count)
                yield len(some) * _EDGE_MICROSECONDS
            hessian = bsr_array(_compressed(heads, links, blocks, count), shape=(gradient.size,) * 2).tocsr().T
            yield 200 + count * _BLOCK_MICROSECONDS / 4
            factors = splu(hessian, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
            moved = _move(poses, shares, factors.solve(-gradient.ravel()).reshape(-1, 3))
            yield 200 + count * _BLOCK_MICROSECONDS
            if moved < settled:
                break
        before, after = self.pose(len(poses) - 1), Pose(*poses[-1].tolist())
        for node in range(len(poses), len(self._poses)):
            self.poses[node] = carried(self.pose(node), before, after)
        self.poses[: len(poses)] = poses
        self.optimisations += 1

    def _controls(self) -> Ints:
        """Close together near the robot. The rest shift each time, so that one solve mends what the last could not."""
        last = len(self._poses) - 1
        if last <= _SPREAD_CONTROLS + _RECENT_CONTROLS:
            return np.arange(1, last + 1)
        spacing = last / _SPREAD_CONTROLS
        recent = last - min(_RECENT_SPACING, int(spacing)) * np.arange(_RECENT_CONTROLS)
        spread = np.arange(1 + spacing * (self.optimisations * 0.618 % 1), recent[-1], spacing).astype(int)
        return np.unique(np.concatenate([[1], spread, recent]))


@kernel
def _linearise(
    poses: Floats, edges: Floats, shares: Floats, heads: Ints, links: Ints, blocks: Floats, gradient: Floats, count: int
) -> int:
    """Add edges to the normal equations. Each row of blocks is a linked list of (column, next). Returns their count."""
    jacobian, information, weighted = np.zeros((3, 3)), np.empty((3, 3)), np.empty((3, 3))
    block, pull, controls, weights = np.empty((3, 3)), np.empty(3), np.empty(4, np.int64), np.empty(4)
    for edge in range(len(edges)):
        start, end = int(edges[edge, _START]), int(edges[edge, _END])
        cos, sin = math.cos(poses[start, 2]), math.sin(poses[start, 2])
        x, y = poses[end, 0], poses[end, 1]
        dx, dy = x - poses[start, 0], y - poses[start, 1]
        turn = poses[end, 2] - poses[start, 2] - edges[edge, _MOTION + 2]
        error = (
            cos * dx + sin * dy - edges[edge, _MOTION],
            cos * dy - sin * dx - edges[edge, _MOTION + 1],
            turn - math.tau * math.floor(turn / math.tau + 0.5),
        )
        # The error depends only on the difference between the two nodes' twists.
        jacobian[0, 0], jacobian[0, 1], jacobian[0, 2] = cos, sin, sin * x - cos * y
        jacobian[1, 0], jacobian[1, 1], jacobian[1, 2] = -sin, cos, cos * x + sin * y
        jacobian[2, 2] = 1.0
        column, chi_squared = _INFORMATION, 0.0
        for i in range(3):
            for j in range(i, 3):
                information[i, j] = information[j, i] = edges[edge, column]
                chi_squared += (1 if i == j else 2) * error[i] * error[j] * edges[edge, column]
                column += 1
        trust = 1 / (1 + chi_squared / _CAUCHY_CHI_SQUARED) if edges[edge, _ROBUST] else 1.0
        for i in range(3):
            for j in range(3):
                weighted[i, j] = trust * _dot(jacobian, i, information, j)
        for i in range(3):
            pull[i] = weighted[i, 0] * error[0] + weighted[i, 1] * error[1] + weighted[i, 2] * error[2]
            for j in range(3):
                block[i, j] = weighted[i, 0] * jacobian[0, j] + weighted[i, 1] * jacobian[1, j]
                block[i, j] += weighted[i, 2] * jacobian[2, j]

        used = 0
        for node, sign in ((start, -1.0), (end, 1.0)):
            lower = int(shares[node])
            for control, weight in ((lower, lower + 1 - shares[node]), (lower + 1, shares[node] - lower)):
                if node != MAP_FRAME and weight > 0:
                    slot = 0
                    while slot < used and controls[slot] != control:
                        slot += 1
                    if slot == used:
                        controls[slot], weights[slot], used = control, 0.0, used + 1
                    weights[slot] += sign * weight
        for first in range(used):
            row = controls[first]
            for i in range(3):
                gradient[row, i] += weights[first] * pull[i]
            for second in range(used):
                at = heads[row]
                while at != _NONE and links[at, 0] != controls[second]:
                    at = links[at, 1]
                if at == _NONE:
                    at, count = count, count + 1
                    links[at, 0], links[at, 1], heads[row] = controls[second], heads[row], at
                    blocks[at] = 0.0
                for i in range(3):
                    for j in range(3):
                        blocks[at, i, j] += weights[first] * weights[second] * block[i, j]
    return count


@inlined
def _dot(first: Floats, i: int, second: Floats, j: int) -> float:
    """Of a column of each."""
    return float(first[0, i] * second[0, j] + first[1, i] * second[1, j] + first[2, i] * second[2, j])


@kernel
def _compressed(heads: Ints, links: Ints, blocks: Floats, count: int) -> tuple[Floats, Ints, Ints]:
    """The linked lists as the arrays of a block sparse row matrix."""
    data, columns, starts = np.empty((count, 3, 3)), np.empty(count, np.int32), np.zeros(len(heads) + 1, np.int32)
    filled = 0
    for row in range(len(heads)):
        at = heads[row]
        while at != _NONE:
            for i in range(3):
                for j in range(3):
                    data[filled, i, j] = blocks[at, i, j]
            columns[filled], at, filled = links[at, 0], links[at, 1], filled + 1
        starts[row + 1] = filled
    return data, columns, starts


@kernel
def _move(poses: Floats, shares: Floats, twists: Floats) -> float:
    """Apply the controls' twists. Returns the furthest that a node moved."""
    furthest = 0.0
    for node in range(MAP_FRAME + 1, len(poses)):
        lower = int(shares[node])
        upper, share = min(lower + 1, len(twists) - 1), shares[node] - lower
        turn = twists[lower, 2] + share * (twists[upper, 2] - twists[lower, 2])
        dx = twists[lower, 0] + share * (twists[upper, 0] - twists[lower, 0]) - turn * poses[node, 1]
        dy = twists[lower, 1] + share * (twists[upper, 1] - twists[lower, 1]) + turn * poses[node, 0]
        poses[node, 0], poses[node, 1], poses[node, 2] = poses[node, 0] + dx, poses[node, 1] + dy, poses[node, 2] + turn
        furthest = max(furthest, abs(dx), abs(dy))
    return furthest
