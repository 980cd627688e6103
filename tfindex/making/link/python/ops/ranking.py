"""Tells the op that does a function's work from the ops that only prepare it."""

import math
import re
from collections import Counter
from functools import cache
from operator import mul
from typing import NamedTuple

from tfindex.common.words import words_in
from tfindex.making.link.python.ops.knowledge import PREPARING


class Features(NamedTuple):
    """Of one op, for one function. Its score is the sum of each feature times its weight, and lower is better."""

    distance: float = 0  # The cost of the cheapest path to it.
    doubts: float = 0  # The part of that cost which is for tests that are not settled.
    named: float = 0  # How much it is named like the function.
    named_on_path: float = 0  # Or like a function on that path.
    mentioned: float = 0  # The docstring begins with its words.
    common: float = 0  # The logarithm of the number of functions that reach it, unless it is the namesake.
    preparing: float = 0  # It reads a shape, moves values or makes a constant, unless it is the namesake.
    inferred: float = 0
    other_dimension: float = 0  # Conv3D, for a function with `2d` in its name.
    is_3d_variant: float = 0  # Conv3D, for a function that serves any number of dimensions. Most people bring images.


WEIGHTS = Features(
    distance=1.0,
    doubts=0.5,
    named=-6.0,
    named_on_path=-1.5,
    mentioned=-1.0,
    common=0.6,
    preparing=1.5,
    inferred=0.5,
    other_dimension=6.0,
    is_3d_variant=0.25,
)
VERSION_SUFFIX = re.compile(r"_?[vV]\d+$")
DIMENSIONS = frozenset({"1d", "2d", "3d"})
# Words that Python and the ops spell differently.
SYNONYMS = {
    "average": "avg",
    "concatenate": "concat",
    "convolution": "conv",
    "cond": "if",
    "constant": "const",
    "divide": "div",
    "embedding": "gather",
    "eq": "equal",
    "ne": "notequal",
    "stack": "pack",
    "unstack": "unpack",
    "getitem": "stridedslice",
    "multiply": "mul",
    "negative": "neg",
    "pooling": "pool",
    "subtract": "sub",
    "normalization": "norm",
}
FILLER_WORDS = frozenset(
    {
        "reduce",
        "random",
        "standard",
        "dataset",
        "op",
        "ops",
        "call",
        "init",
        "with",
        "from",
        "to",
        "impl",
        "variable",
        "loop",
    }
)


class RankedFunction(NamedTuple):
    """The function whose ops are ranked."""

    labels: frozenset[str]  # Its names.
    text: str  # The start of its docstring, in lower case with only letters and digits.


class PathToOp(NamedTuple):
    """A way to an op. Of two, the lesser is the better."""

    unusual: bool
    inferred: bool
    cost: float
    doubts: float
    via: tuple[int, ...]
    op: str


def subject_of(labels: set[str], doc: str | None) -> RankedFunction:
    return RankedFunction(frozenset(labels), re.sub(r"[\W_]+", "", (doc or "")[:200].lower()))


def features_of(way: PathToOp, subject: RankedFunction, path_names: list[str], reach_counts: Counter[str]) -> Features:
    op, wanted = way.op, _dimensions_wanted(subject.labels)
    named, own = max([likeness(op, label) for label in subject.labels]), significant_words(op)
    passed = DIMENSIONS.intersection(own)
    return Features(
        distance=way.cost,
        doubts=way.doubts,
        named=named,
        named_on_path=max([likeness(op, name) for name in path_names], default=0.0),
        mentioned=bool(own) and all(len(word) > 3 and word in subject.text for word in own),
        common=math.log(reach_counts[op]) * (1 - named),
        preparing=1 - named if op in PREPARING else 0,
        inferred=way.inferred,
        other_dimension=bool(wanted and passed and wanted.isdisjoint(passed)),
        is_3d_variant=not wanted and "3d" in passed,
    )


@cache
def _dimensions_wanted(labels: frozenset[str]) -> set[str]:
    wanted = {word for label in labels for word in DIMENSIONS.intersection(significant_words(label))}
    return wanted | {"2d"} if "1d" in wanted else wanted  # That is how TensorFlow computes in one dimension.


def score_of(features: Features) -> float:
    return float(sum(map(mul, WEIGHTS, features)))


def is_part_of_name(op: str, subject: RankedFunction) -> bool:
    return any("".join(significant_words(op)) in "".join(significant_words(label)) for label in subject.labels)


@cache
def significant_words(name: str) -> tuple[str, ...]:
    words = words_in(VERSION_SUFFIX.sub("", name.strip("_")))
    return tuple(SYNONYMS.get(word, word) for word in words if word not in FILLER_WORDS)


@cache
def likeness(op: str, name: str) -> float:
    """1 for the same name in another style, 0 for no word in common."""
    ours, theirs = significant_words(op), significant_words(name)
    joined, their_joined = "".join(ours), "".join(theirs)
    if joined == their_joined:
        return float(bool(joined))
    shared = sum([len(word) for word in ours if word in theirs or (len(word) > 2 and word in their_joined)])
    return 0.8 * min(2 * shared / (len(joined) + len(their_joined)), 1)
