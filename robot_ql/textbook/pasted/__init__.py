"""Reward matrices that were pasted from a program. The code is parsed, and never run."""
