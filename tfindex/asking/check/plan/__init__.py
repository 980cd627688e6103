"""The environment that a project was written for. `run` makes it, and the `release` route of `check` prints it."""
