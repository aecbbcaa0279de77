"""The reward of a collect mission: one for each piece, less these costs."""

from typing import NamedTuple


class Costs(NamedTuple):
    """Costs in pieces."""

    energy: float = 0.3
    """Of using a whole battery, which keeps the robot from wandering."""
    shortfall: float = 60.0
    """Of setting off home a whole battery short."""
    homeward_share: float = 0.6
    """Going home outright is made a little cheaper than drifting there door by door."""
    rescue: float = 20.0
    """Of being sent home by the guard or stranded, for the algorithms that learn from each action."""
