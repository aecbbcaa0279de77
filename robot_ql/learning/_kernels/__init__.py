"""Plumbing for the compiled learners."""
