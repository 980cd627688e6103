"""The rows of meanings.txt: which calls give other values in other releases. Its first lines give its format."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from tfindex.common.history.releases import KERAS, Release, numbers_of
from tfindex.common.tables import read_rows

# The columns that are no release: today's TensorFlow with its means of running old code.
V1, TF_KERAS, TF_KERAS_IN_A_GRAPH = "compat.v1", "tf_keras", "tf_keras-graph"
RAISED, BY_CHANCE = "-", "?"
# The program trains; it shows the names that `fit` logs; it names the thing by a string.
TRAITS = ("training", "gradients", "logs", "string")
CALLED = "called"  # The code calls it itself, where else Keras would take the mean.
RACE = "race"  # The old release left this to the order in which its threads ran.
# The rows of these names are about all that a program draws after such a call.
SEEDERS = OF_TENSORFLOW, OF_NUMPY, OF_KERAS, EVERY_SEED = (
    "tf.random.set_seed",
    "numpy.random.seed",
    "tf.keras.utils.set_random_seed",
    "every seed",
)
KERAS_PREFIX = "keras-"
FIRST_OF_A_LINE = ((1, 0), (2, 0), (2, 16))  # A release is never taken for one on the other side of these.


class ProbeResult(NamedTuple):
    """How one call came out in each column."""

    family: str  # The names of one family can stand in one another's place.
    aspect: str  # Goes on from "it differs".
    when: str  # Its conditions, with spaces between: a parameter that is given, a trait, CALLED or RACE.
    name: str
    pin: str  # Keywords that were added to the call, as `a=1 b=2`.
    letters: dict[str, str]  # By column.


class ProbeTable(NamedTuple):
    columns: list[str]
    outcomes: dict[str, list[ProbeResult]]  # By name. Empty for a name that gave the same values everywhere.


@cache
def table() -> ProbeTable:
    (_, titles), *rows = read_rows(__file__, "meanings.txt")
    columns, outcomes = titles.split(), defaultdict[str, list[ProbeResult]](list)
    for row in rows:
        if row[0] == "same":
            outcomes[row[1]] = []
        else:
            family, aspect, when, name, pin, letters = row
            outcomes[name].append(
                ProbeResult(family, aspect, when, name, pin, dict(zip(columns, letters, strict=True)))
            )
    return ProbeTable(columns, dict(outcomes))


@cache
def _by_strings() -> dict[tuple[str, str], str]:
    """Keras finds an optimizer in any letter case, and a class by its name in lower case with underscores."""
    names = sorted((name.split(".")[2:] for name in table().outcomes if name.startswith("tf.keras.")), reverse=True)
    pairs = [parts for parts in names if len(parts) == 2 and (parts[0] != "optimizers" or not parts[1].islower())]
    loose = {(kind, name.lower().replace("_", "")): name for kind, name in pairs}
    return loose | {(kind, name): name for kind, name in pairs}


def name_for_a_string(kind: str, text: str) -> str | None:
    """`RMSprop` for the optimizer `"rmsprop"`. None if no probe ran it."""
    return _by_strings().get((kind, text)) or _by_strings().get((kind, text.lower().replace("_", "")))


@cache
def columns_for(release: Release) -> tuple[str, ...]:
    """Its own. For a release that was not run, those on both sides of it, since it may be like either."""
    prefix = KERAS_PREFIX if release.package == KERAS else ""
    titles = [
        title for title in table().columns if title.removeprefix(prefix)[0].isdigit() and title.startswith(prefix)
    ]
    own = numbers_of(release.name)
    if not prefix:
        titles = [title for title in titles if _line_of(numbers_of(title)) == _line_of(own)]
    before = [title for title in titles if numbers_of(title) <= own]
    after = [title for title in titles if numbers_of(title) >= own]
    return tuple(dict.fromkeys(before[-1:] + after[:1]))


def _line_of(numbers: tuple[int, ...]) -> int:
    return sum(numbers >= first for first in FIRST_OF_A_LINE)
