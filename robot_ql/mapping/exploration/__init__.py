"""Frontier-based exploration: a lidar robot with no plan drives until it has seen all that it can reach."""
