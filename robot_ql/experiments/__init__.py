"""Training, evaluation and rollouts: where the robot meets the simulator's truth."""
