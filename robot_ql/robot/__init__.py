"""What every robot has in common: the interface to it, the robot file and the battery."""
