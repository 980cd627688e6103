"""Works out values that wait for one another, with the same result whichever of them is asked for first.

A step that needs a value which is too deep, or which is itself waiting, is given up and tried again later. So no value
is ever made from half a result, and every value that is kept is final.
"""

from typing import NamedTuple, Protocol


class Scope(Protocol):
    scope: int

    def value(self, position: int) -> object: ...

    def is_waiting(self, position: int) -> bool: ...

    def stop_waiting(self, position: int) -> None: ...

    def give_up(self, position: int) -> None:
        """From now on, nothing is known of this step."""


class Needed(NamedTuple):
    frame: Scope
    position: int


class Postponed(Exception):
    def __init__(self, needed: Needed) -> None:
        self.needed = needed
        self.waiting: list[Needed] = []  # The steps that it has passed through, the innermost first.


def resume(postponed: Postponed) -> None:
    """Works out all that was waiting, the innermost first. Python's own stack starts empty for each."""
    waiting: list[Needed] = []
    _take_over(postponed, waiting)
    while waiting:
        frame, position = waiting.pop()
        frame.stop_waiting(position)
        try:
            frame.value(position)
        except Postponed as again:
            _take_over(again, waiting)


def _take_over(postponed: Postponed, waiting: list[Needed]) -> None:
    needed = postponed.needed
    waiting += reversed(postponed.waiting)
    if needed.frame.is_waiting(needed.position):
        cycle = [waiting.pop()]
        while cycle[-1] != needed:
            cycle.append(waiting.pop())
        _break_cycle(cycle[::-1])
    waiting.append(needed)


def _break_cycle(cycle: list[Needed]) -> None:
    """Each step waits for the next, and the last for the first. Where the cycle was entered must not matter.

    So it is cut at its first place in the code that needs more than an operand: a call, or an attribute of an object.
    """
    outward = [
        step
        for step, awaited in zip(cycle, [*cycle[1:], cycle[0]], strict=True)
        if awaited.frame is not step.frame or awaited.position >= step.position
    ]
    first = min((step.frame.scope, step.position) for step in outward)
    for frame, position in cycle:
        frame.stop_waiting(position)
    for frame, position in outward:
        if (frame.scope, position) == first:
            frame.give_up(position)
