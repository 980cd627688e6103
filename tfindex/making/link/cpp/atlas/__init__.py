"""The shipped table of where things are in TensorFlow's sources, and its join to an installation that lacks them."""
