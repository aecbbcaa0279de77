"""The `go` task: get to a goal in the least time."""
