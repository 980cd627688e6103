"""Tells the op that does a function's work from the ops that only prepare it. Lower scores are better."""

import math
import re
from collections import Counter
from functools import cache
from typing import NamedTuple

# Rewards: for being named like the function, like a function on the call path, in its docstring, in a default.
NAMED, NAMED_ON_PATH, MENTIONED, DEFAULT = 6.0, 1.5, 1.0, 2.0
# Penalties: for each factor of e in the number of functions that reach the op, and for being only inferred.
COMMON, INFERRED = 0.6, 0.75
# What an op's name says of its role, unless the function's name says the same.
ROLES = (
    (re.compile(r"Conv(\dD)?(Backprop|$)|^Depthwise|^(Batch)?MatMul|Einsum|Pool|Cudnn|Norm|CrossEntropy|FFT"), -2.0),
    (re.compile(r"^(Stateless)?Random(?!.*(Key|Int))|^Gather|^Resize|TopK|Segment|Scatter"), -1.0),
    (re.compile(r"^(Sparse|Ragged|Quantized)|^(Ref[A-Z]|Relayout|Xla|Anonymous)|Complex|Conj"), 2.0),
    (re.compile(r"^(Assert|Cast|Identity|NoOp|Range|Rank|ShapeN?|Size|ReadVariableOp|Switch|Merge|Add)$"), 1.0),
)
WORD = re.compile(r"\d[dD]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
VERSION_SUFFIX = re.compile(r"_?[vV]\d+$")
# Words that Python and the ops spell differently.
SYNONYMS = {
    "average": "avg",
    "concatenate": "concat",
    "convolution": "conv",
    "cond": "if",
    "divide": "div",
    "embedding": "gather",
    "multiply": "mul",
    "negative": "neg",
    "pooling": "pool",
    "subtract": "sub",
    "normalization": "norm",
}
FILLER_WORDS = frozenset(
    {"reduce", "dataset", "op", "ops", "call", "init", "with", "from", "to", "impl", "variable", "loop"}
)


class Subject(NamedTuple):
    """The function whose ops are ranked."""

    labels: frozenset[str]  # Its names.
    text: str  # The start of its docstring, in lower case with only letters and digits.
    defaults: str  # Its parameters' defaults, in lower case.


def subject_of(labels: set[str], signature: str | None, doc: str | None) -> Subject:
    defaults = " ".join(re.findall(r"=([^,]*)", signature or "")).lower()
    return Subject(frozenset(labels), re.sub(r"[\W_]+", "", (doc or "")[:200].lower()), defaults)


class OpRanking:
    def __init__(self, reach_counts: Counter[str]) -> None:
        self.priors = {
            op: COMMON * math.log(count) + sum(value for role, value in ROLES if role.search(op))
            for op, count in reach_counts.items()
        }

    def score(self, op: str, cost: float, inferred: bool, subject: Subject, path_names: list[str]) -> float:
        named = max([likeness(op, label) for label in subject.labels])
        on_path = max([likeness(op, name) for name in path_names], default=0.0)
        ours = words_of(op)
        is_mentioned = bool(ours) and all(len(word) > 3 and word in subject.text for word in ours)
        is_default = named > 0 and len(ours[-1]) > 4 and ours[-1] in subject.defaults  # method=BILINEAR
        doubt = (self.priors[op] + INFERRED * inferred) * (1 - named)
        return cost + doubt - NAMED * named - NAMED_ON_PATH * on_path - MENTIONED * is_mentioned - DEFAULT * is_default


@cache
def words_of(name: str) -> tuple[str, ...]:
    words = (word.lower() for word in WORD.findall(VERSION_SUFFIX.sub("", name.strip("_"))))
    return tuple(SYNONYMS.get(word, word) for word in words if word not in FILLER_WORDS)


@cache
def likeness(op: str, name: str) -> float:
    """1 for the same name in another style, 0 for no word in common."""
    ours, theirs = words_of(op), words_of(name)
    joined, their_joined = "".join(ours), "".join(theirs)
    if joined == their_joined:
        return float(bool(joined))
    shared = sum([len(word) for word in ours if word in theirs or (len(word) > 2 and word in their_joined)])
    return 0.8 * min(2 * shared / (len(joined) + len(their_joined)), 1)
