"""Puts the ops that a function reaches in order, and tells whether the first stands for it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.common.kernels import CARRIERS
from tfindex.common.rows import EntryOpRow
from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.ops.edges import IF_COST
from tfindex.making.link.python.ops.graph import wrapped_ops
from tfindex.making.link.python.ops.knowledge import PREPARING
from tfindex.making.link.python.ops.observed import as_observed
from tfindex.making.link.python.ops.ranking import Features, PathToOp, features_of, is_part_of_name, score_of
from tfindex.making.link.python.ops.search import BUDGET, Reached
from tfindex.making.link.python.ops.starts import Start
from tfindex.making.link.python.program import PythonProgram

MAX_DOUBTS, MAX_PREPARING_DOUBTS = 2.5, 0.75  # Behind so many tests that are not settled, an op is unusual.
NAMESAKE = 0.5  # The likeness from which an op is taken to be what a function is named after.
MAX_OPS_OF_THIN_WRAPPER = 2  # Ops that compute, in a function that one of them stands for.
MAX_THIN_PATH, MAX_PREPARING_PATH = 9, 6  # Calls from such a function to that op.
KERAS_FIT = 2.0  # TensorFlow's own function stands for an op better than the Keras one that calls it.
UNUSUAL_FIT = 3.0


class _RankedOp(NamedTuple):
    """They sort as they are listed."""

    unusual: bool  # By its way, or by the doubts on that.
    score: float
    op: str
    way: PathToOp
    features: Features


class EntryOps:
    def __init__(self, program: PythonProgram, counts: Counter[str]) -> None:
        """`counts` tells how many functions reach each op."""
        self.program = program
        self.counts = counts
        self.wrapped = wrapped_ops(program)
        self.ops = frozenset(self.wrapped.values())

    def rows(self, start: Start, reached: Reached) -> list[EntryOpRow]:
        """An observed op that the search reaches only in a branch that was not taken, or never, stands under `call`."""
        read = list(self._ranked_rows(start, reached.ways, self.counts, has_calls=bool(reached.calls)))
        if start.observed is None:
            return read
        seen = sorted(self.ops.intersection(start.observed.usual + start.observed.in_training))
        ways = [
            PathToOp(unusual=False, inferred=False, cost=BUDGET, doubts=0.0, via=(reached.first_call,), op=op)
            for op in seen
        ]
        counts = Counter({op: self.counts[op] + 1 for op in seen})
        return as_observed(start.observed, read, list(self._ranked_rows(start, ways, counts, has_calls=True)))

    def _ranked_rows(
        self, start: Start, ways: list[PathToOp], counts: Counter[str], has_calls: bool
    ) -> Iterator[EntryOpRow]:
        definitions, ranked = self.program.definitions, list[_RankedOp]()
        for way in ways:
            names = [definitions[function].name for function in way.via[1:] if function not in self.wrapped]
            features = features_of(way, start.subject, names, counts)
            is_aside = way.op in PREPARING or start.only_constructs
            is_doubtful = way.doubts >= (MAX_PREPARING_DOUBTS if is_aside else MAX_DOUBTS)
            is_unlikely = way.unusual or is_doubtful or start.runs_a_function
            is_unusual = (is_unlikely and features.named < 1) or bool(features.other_dimension)
            ranked.append(_RankedOp(is_unusual, score_of(features), way.op, way, features))
        ranked.sort()
        must_run_one = not (start.only_constructs or start.runs_a_function)
        doubted = [one for one in ranked if must_run_one and not one.way.unusual]
        if doubted and ranked[0].unusual:
            ranked.remove(doubted[0])  # Something runs, and this is the likeliest.
            ranked.insert(0, doubted[0]._replace(unusual=False))
        if leader := next((one for one in ranked if not one.way.inferred and not one.unusual), None):
            ranked.insert(0, ranked.pop(ranked.index(leader)))
        is_class = self.program.kind(start.thing) == "class"
        is_keras = "keras/" in self.program.file_of[start.thing.id].path
        for rank, (unusual, score, op, way, _) in enumerate(ranked, 1):
            fit = score + start.preference / 4 + min(rank - 1, 3)
            if is_keras:
                fit += KERAS_FIT
            if unusual:
                fit += UNUSUAL_FIT
            yield EntryOpRow(
                entry=start.entry_id,
                op=op,
                rank=rank,
                inferred=way.inferred,
                score=round(score, 2),
                fit=round(fit, 2),
                via=",".join(map(str, way.via)),
                usual=not unusual,
                works=rank == 1 and _does_the_work(ranked, start, has_calls, is_class),
                observed=False,
            )


def _does_the_work(ranked: list[_RankedOp], start: Start, has_calls: bool, is_class: bool) -> bool:
    """Whether the first op stands for the function: as its namesake, or as nearly all that it computes."""
    first = ranked[0]
    if first.way.inferred or first.unusual:
        return False
    computing = [one for one in ranked if not one.unusual and one.op not in PREPARING and one.way.doubts < 1]
    if (
        first.features.named < 1
        and is_part_of_name(first.op, start.subject)
        and len(computing) > MAX_OPS_OF_THIN_WRAPPER
    ):
        return False  # Log is one step of `logdet`, and Sin one of `sinc`.
    if first.features.named >= NAMESAKE:  # A layer that is only partly its namesake often has other ways to do it.
        is_settled = first.way.doubts < (IF_COST if is_class else 2 * IF_COST)
        return first.features.named == 1 or (is_settled and first.op not in knowledge.BOOKKEEPING_OPS)
    if has_calls or start.only_constructs or start.runs_a_layer:
        return False
    if first.op in knowledge.BOOKKEEPING_OPS or len(first.way.via) > MAX_THIN_PATH:
        return False
    is_direct = len(first.way.via) == 2
    if (
        start.is_secondary_method
        and not is_direct
        and (first.way.doubts >= MAX_PREPARING_DOUBTS or first.op in CARRIERS)
    ):
        return False
    if first.op in PREPARING:
        return not computing and first.way.cost <= 1.5 and len(first.way.via) <= MAX_PREPARING_PATH
    return first.way.doubts <= 1 and len(computing) <= MAX_OPS_OF_THIN_WRAPPER
