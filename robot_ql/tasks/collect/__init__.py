"""The `collect` task: sweep rooms for rubbish, and get back to the charger in time."""
