"""The true world in PyBullet, with its sensors, battery and rubbish. The robot's own code never imports it."""
