"""Estimating the battery's state of charge."""
