"""Carrying out actions on a robot: the control loop, and the behaviours that are built on it."""
