"""The bounds on a policy that is not the table's. Importing this does not load Numba."""

MAX_STEPS = 200
"""The actions of one trip, in an environment and on the robot alike."""
MAX_ILLEGAL_IN_A_ROW = 20
