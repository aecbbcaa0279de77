"""Behaviours, each of which drives the control loop until one job is done."""
