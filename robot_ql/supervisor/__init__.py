"""One running robot: its goals, cancelling, status, events and traces."""
