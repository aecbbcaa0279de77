"""Path planning and control: from a point to reach to wheel speeds."""
