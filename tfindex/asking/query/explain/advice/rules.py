"""Reads the rules. Each is a table of a TOML file under its name, with its evidence and its proof side by side.

Those in `written/` hold their own words. Those in `computed/` get theirs from the module of the same name.
docs/advice.md says how to add one.
"""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).parent


class Proof(NamedTuple):
    """A program that raises the message, and its mended twin. `scripts/proofs` runs both."""

    program: str  # A line that starts with `- ` is only in the first, and one with `+ ` only in the twin.
    on: str = ""  # A release, then packages to put before its own. With no release, it is the installed one.
    mended_on: str | None = None  # Where the cure is another release or package.
    prepare: str | None = None  # A program that runs first in the same folder, as to save a file.
    prepare_on: str | None = None


class AdviceRule(NamedTuple):
    name: str
    topic: str
    # Its evidence.
    wordings: Sequence[str] = ()  # One must be in the error. `...` stands for anything.
    beside: Sequence[str] = ()  # If it has any, one must be in the traceback too.
    shared: bool = False  # Other libraries word an error so too, so the paste must show TensorFlow.
    keras: int | None = None  # The major version under which alone it holds.
    releases: str | None = None  # The same for TensorFlow, as spans: `-2.4`.
    installed: Sequence[str] = ()  # Requirements that hold where it does: `numpy>=2`.
    shows_cause: bool = False  # That evidence has no other cause.
    # Its advice.
    harmless: bool = False  # So it is never the cause of a failure that the paste shows beside it.
    problem: str = ""
    cure: str | None = None
    sign: str | None = None  # How the user can tell that it is this cause.
    # Its proof: programs or, where none can raise it, a page that confirms the cause and the message as it is there.
    proofs: Sequence[Proof] = ()
    source: str | None = None
    example: str | None = None


@cache
def rules() -> dict[str, AdviceRule]:
    return {rule.name: rule for file in rule_files() for rule in rules_in(file)}


def rule_files() -> list[Path]:
    return sorted(FOLDER.glob("*/*.toml"))


def rules_in(file: Path) -> list[AdviceRule]:
    tables = tomllib.loads(file.read_text(encoding="utf-8"))
    return [_rule(name, file.stem, **table) for name, table in tables.items()]


def _rule(name: str, topic: str, proofs: Sequence[dict[str, str]] = (), **fields: Any) -> AdviceRule:
    return AdviceRule(name=name, topic=topic, proofs=[Proof(**proof) for proof in proofs], **fields)
