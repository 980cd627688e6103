"""What it takes for a rule to be proven."""

import json
import re
import shutil
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from setups import Setup

import tfindex
from tfindex.asking.query.explain.advice.rules import AdviceRule, Proof
from tfindex.common.cache.environments import key_of

MAX_SETUPS = 3  # Each holds a TensorFlow in memory.
LOG_LINE = re.compile(r"(?m)^(?=\S)")


class Ran(NamedTuple):
    status: int
    log: str
    folder: str


def twins_of(program: str) -> tuple[str, str]:
    """The one that raises the message, and the mended one."""
    lines = program.split("\n")
    broken = [line.removeprefix("- ") for line in lines if not line.startswith("+ ")]
    mended = [line.removeprefix("+ ") for line in lines if not line.startswith("- ")]
    return "\n".join(broken), "\n".join(mended)


def setups_of(proof: Proof) -> list[str]:
    return [one for one in (proof.on, proof.mended_on, proof.prepare_on) if one]


class Runner:
    """What a program gave is kept in the work folder, so a second pass only asks `explain` again."""

    def __init__(self, work: Path) -> None:
        self._work = work
        self._setups: dict[str, Setup] = {}

    def _setup(self, words: str) -> Setup:
        self._setups[words] = self._setups.pop(words, None) or Setup(words)
        if len(self._setups) > MAX_SETUPS:
            self._setups.pop(next(iter(self._setups))).close()
        return self._setups[words]

    def close(self) -> None:
        for setup in self._setups.values():
            setup.close()

    def run(self, proof: Proof, program: str, on: str) -> Ran:
        prepare_on = proof.on if proof.prepare_on is None else proof.prepare_on
        folder = self._work / key_of(proof, program, on)
        record = folder.with_suffix(".json")
        if not record.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            status, log = self._setup(prepare_on).run(proof.prepare, folder) if proof.prepare else (0, "")
            if status:
                raise AssertionError(f"`prepare` fails:\n{log[-1500:]}")
            record.write_text(json.dumps(self._setup(on).run(program, folder)))
        status, log = json.loads(record.read_text())
        return Ran(status, log, str(folder))

    def run_twins(self, proof: Proof) -> tuple[Ran, Ran]:
        broken, mended = twins_of(proof.program)
        mended_on = proof.on if proof.mended_on is None else proof.mended_on
        return self.run(proof, broken, proof.on), self.run(proof, mended, mended_on)


def rules_for(index: tfindex.Index, ran: Ran) -> list[str]:
    """A program that ends well has only logged, among other lines, so each is explained by itself."""
    pastes = [ran.log] if ran.status else LOG_LINE.split(ran.log)
    with chdir(ran.folder):
        return [cause.rule for paste in pastes if paste.strip() for cause in index.explain(paste).causes]


def fault_of(index: tfindex.Index, rule: AdviceRule, broken: Ran, mended: Ran) -> str | None:
    if rule.name not in (chosen := rules_for(index, broken)):
        return f"`explain` chooses {chosen or 'no rule'} for:\n{broken.log[-1200:] or '(it raised nothing)'}"
    if mended.status:
        return f"the twin fails:\n{mended.log[-1200:]}"
    if mended != broken and rule.name in rules_for(index, mended):
        return "the twin still logs the message"
    if mended == broken and rule.shows_cause and rule.cure and not broken.status:
        return "it has a cure, and no twin that applies it"
    return None
