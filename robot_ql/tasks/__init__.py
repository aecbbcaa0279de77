"""The Task interface, and the tasks that come with robot-ql."""
