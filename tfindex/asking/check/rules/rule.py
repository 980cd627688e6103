"""What a rule is, and what it is given to judge."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tfindex.asking.check.code.flow import Flow
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.dating.sources import SourceReleases
from tfindex.asking.check.faults import Fault
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.rules.judge import Judge


@dataclass
class RuleInput:
    program: UserProgram
    installed: Installed
    judge: Judge | None  # None with no index.

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.program)


class CodeRule(NamedTuple):
    """It reads the code alone. Its faults may tell the code's age."""

    name: str
    summary: str
    find: Callable[[RuleInput], Iterable[Fault]]


class MeaningRule(NamedTuple):
    """It compares what the code meant on its own releases with what it means now."""

    name: str
    summary: str
    find: Callable[[RuleInput, SourceReleases], Iterable[Fault]]
