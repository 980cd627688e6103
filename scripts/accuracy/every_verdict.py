"""The same for every function that a script can call by itself. It takes minutes."""

from verdicts import measure_every_function as measure

__all__ = ["measure"]
