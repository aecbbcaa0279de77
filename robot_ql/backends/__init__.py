"""Robots on a serial port, behind the Robot interface."""
