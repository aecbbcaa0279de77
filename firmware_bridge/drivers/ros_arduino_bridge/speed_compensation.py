"""What to ask of the board's speed loop, so that a wheel does what is wanted. No I/O.

Each frame, that loop adds 0.4 of its error to the power, rounded towards zero. So it ignores an error of two
ticks, and at low speeds needs a second to overcome friction. Speeds here are in its unit, ticks a frame, and
power runs to 255.
"""

import math

FRAME_SECONDS = 0.033
FULL_POWER = 255
IGNORED_ERROR = 2
_BOARD_GAIN = 0.4
_FRAMES_A_TICK = 3
# A standing wheel is kicked until its power nears that at which it last broke away, and then nudged.
_KICK, _NUDGE, _KICK_UNTIL = 18, 6, 0.6
_FIRST_BREAKAWAY, _HIGHEST_BREAKAWAY = 45, 170
_STILL = 0.5
_CLOSE_ENOUGH = 0.4
# A coarse encoder makes the board's loop sluggish, so its errors are magnified to those of one this fine.
_BRISK_COUNTS_PER_TURN, _MOST_MAGNIFIED = 1100, 3.0
_CATCH_UP_FRAMES, _MOST_OWED_TICKS = 12, 14
_CREEP, _LONGEST_HOP_TICKS = 3, 50
_MOST_STRAIN = 20


def _towards(direction: float, size: float) -> float:
    return math.copysign(size, direction)


class SpeedCompensator:
    """Corrects the speed target that a board is sent. For one wheel."""

    def __init__(self, counts_per_turn: int, limit: float) -> None:
        self._limit = limit
        self._magnified = min(max(_BRISK_COUNTS_PER_TURN / counts_per_turn, 1.0), _MOST_MAGNIFIED)
        self._breakaway: float = _FIRST_BREAKAWAY
        self._frames: float = _FRAMES_A_TICK
        self.reset()

    def reset(self) -> None:
        """The board has cut the power, and reset its loop."""
        self._wanted = self._speed = self._owed = self._strain = self._strained_at = 0.0
        self.target: int | None = None
        self._previous: int | None = None
        self.power = 0.0
        """What the board's loop has added up to, if it has its stock gains."""

    def observe(self, speed: float, frames: float, late: float) -> float:
        """The wheel has turned at this speed for so many frames, the first `late` of them on the previous target.

        Gives the power that the board has added meanwhile.
        """
        spells = (late, self._previous), (frames - late, self.target)
        push = sum(length * int(_BOARD_GAIN * (target - speed)) for length, target in spells if target is not None)
        self._previous, self._frames = self.target, max(frames, _FRAMES_A_TICK)
        self.power = min(max(self.power + push, -FULL_POWER), FULL_POWER)
        if abs(self._speed) < _STILL <= abs(speed) and speed * self.power > 0:
            self._breakaway = min(abs(self.power), _HIGHEST_BREAKAWAY)
        elif abs(speed) < _STILL <= abs(self._speed) and self._wanted:
            # The sum drifts, and a wheel that comes to rest shows where it must be.
            self.power = min(max(self.power, -self._breakaway), self._breakaway)
        owed = self._owed + (self._wanted - speed) * frames
        # A creeping wheel moves in hops, and has to wait out the whole of each.
        hopped = abs(self._wanted) <= _CREEP and owed * self._wanted < 0
        most = _LONGEST_HOP_TICKS if hopped else _MOST_OWED_TICKS
        self._owed = min(max(owed, -most), most)
        if abs(speed) < _STILL or abs(speed - self._strained_at) > IGNORED_ERROR:
            self._strain, self._strained_at = 0.0, speed
        else:
            self._strain = max(self._strain + push * _towards(speed, 1), 0.0)
        self._speed = speed
        return push

    @property
    def kicking(self) -> bool:
        """The wheel stood, and is being told to go faster than is wanted."""
        return abs(self._speed) < _STILL and abs(self.target or 0) > abs(self._wanted)

    def for_speed(self, wanted: float) -> int:
        """Never more than the limit, since the board holds the last target if the host dies."""
        speed, self._wanted = self._speed, wanted
        error = wanted + self._owed / _CATCH_UP_FRAMES - speed
        # A wheel that more power does not speed up would bolt when the floor lets go of it.
        held_back = self._strain > _MOST_STRAIN and error * speed > 0
        if held_back or abs(error) < _CLOSE_ENOUGH:
            target = speed
        elif abs(speed) < _STILL and error * wanted > 0:
            far = self.power * _towards(wanted, 1) < _KICK_UNTIL * self._breakaway
            # On a slow host each target stands for longer, and so adds more power.
            kick = max(_KICK * _FRAMES_A_TICK / self._frames, _NUDGE)
            target = _towards(wanted, kick if far else _NUDGE) + wanted
        else:
            target = speed + self._magnified * error + _towards(error, IGNORED_ERROR)
        self.target = int(min(max(round(target), -self._limit), self._limit))
        return self.target

    def for_power(self, share: float) -> int:
        """Steers the loop's sum to a share of full power, and holds it there whatever the encoder says."""
        missing = (share * FULL_POWER - self.power) / _BOARD_GAIN / self._frames
        self.target = round(self._speed + min(max(missing, -_KICK), _KICK))
        return self.target
