"""Chooses the route of one program, or says why it gets none."""

from dataclasses import dataclass, field
from functools import cached_property

from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.dating.sources import SourceReleases, has_its_own_keras, setups_in_words
from tfindex.asking.check.faults import Fault
from tfindex.asking.check.fix import port
from tfindex.asking.check.fix.compat import Compat
from tfindex.asking.check.review import Review
from tfindex.asking.check.rules.catalog import UNFINISHED


@dataclass
class FixRefusal:
    reason: str  # Whole sentences, with the next step.
    faults: list[Fault] = field(default_factory=list)
    asks_for_a_release: bool = False


@dataclass
class Translation:
    compat: Compat | None  # None for the port.
    edits: list[Fault] = field(default_factory=list)  # Each has a remedy.
    left: list[Fault] = field(default_factory=list)  # What will still fail or differ.
    refusal: FixRefusal | None = None

    @property
    def route(self) -> str:
        return "compat" if self.compat and self.compat.changes() else "port"


class Translator:
    def __init__(self, review: Review) -> None:
        self.review, self.source = review, review.source

    @cached_property
    def compat(self) -> Compat | None:
        """Returns the compat plan, or None if none applies.

        Code that may be current is planned as if written for its likeliest old releases.
        """
        setups = self.source.likely if self.source.may_target_installed else self.source.setups
        return (
            Compat(self.review, setups)
            if setups and self.review.installed.is_version_2 and not self.source.mismatch
            else None
        )

    @cached_property
    def translation(self) -> Translation | None:
        """None if there is nothing to do."""
        review, source = self.review, self.source
        is_asked_for = source.basis == "given" and bool(source.setups) and not review.program.is_translated
        if not (review.faults_to_fix or is_asked_for):
            return None
        if refusal := self._refusal_of_the_files():
            return Translation(self.compat, refusal=refusal)
        if source.mismatch and not review.program.is_translated:
            return Translation(None, refusal=FixRefusal(mismatch_in_words(source)))
        edits, left = port.edits_of(review)
        is_whole = all(fault.is_unrelated_to_version for fault in left)
        if not source.is_old or self.compat is None:
            return self._port_if_safe(edits, left)
        if is_whole and not port.doubts(review, source.setups) and port.is_rest_safe_to_port(review):
            return self.refuse_if_incomplete(Translation(None, edits, left))
        if self.compat.doubts:
            return Translation(self.compat, refusal=self._doubt(self.compat.doubts))
        return self.refuse_if_incomplete(Translation(self.compat, self.compat.edits, self.compat.left))

    def _refusal_of_the_files(self) -> FixRefusal | None:
        for module in self.review.program.modules:
            if module.problem:
                return FixRefusal(f"{module.title} does not parse. Correct that, and run --fix again.")
            if module.python_2_line:
                faults = [fault for fault in self.review.faults_to_fix if fault.name == "Python 2"]
                return FixRefusal(
                    f"{module.title} is Python 2. Convert it to Python 3, for example with 2to3, and run --fix again.",
                    faults,
                )
        return None

    def _port_if_safe(self, edits: list[Fault], left: list[Fault]) -> Translation:
        """What works today is left as it is. That is right only if it meant the same on the older releases."""
        review, source, flow = self.review, self.source, self.review.subject.flow
        may_be_old = bool(source.setups) and self.compat is not None
        if may_be_old and (doubts := port.doubts(review, source.setups)):
            return Translation(self.compat, refusal=self._doubt(doubts))
        live = [
            fault for fault in review.faults_to_fix if not (fault.is_unrelated_to_version or flow.is_dead(*fault.site))
        ]
        if may_be_old and live and not (port.is_rest_safe_to_port(review) and all(fault not in left for fault in live)):
            return Translation(self.compat, refusal=self._doubt([]))
        return self.refuse_if_incomplete(Translation(None, edits, left))

    def _doubt(self, doubts: list[Fault]) -> FixRefusal:
        source, today = self.source, self.review.installed.tensorflow.name
        last_of_each_line = {setup.is_version_1: setup for setup in source.likely}.values()
        flags = " or ".join(map(_flags_for, last_of_each_line))
        if source.may_target_installed:
            reason = f"It looks like code for {setups_in_words(source.likely)}, but a part of it runs here unchanged."
            step = (
                f"Give the release that it was written for: {flags} restores the old behaviour, and --from {today} "
                "keeps the current behaviour."
            )
        else:
            reason = (
                f"This code runs on {setups_in_words(source.setups)}, but the lines below give different results in "
                "those releases."
            )
            step = f"Give the release that it was written for, such as {flags}."
        return FixRefusal(f"{reason} {step}", doubts, asks_for_a_release=True)

    def refuse_if_incomplete(self, translation: Translation) -> Translation:
        """Refuses it if what is left may run. Half of a translation runs neither here nor on the old release."""
        flow = self.review.subject.flow
        live = [fault for fault in translation.left if not (fault.is_nondeterministic or flow.is_dead(*fault.site))]
        if changed := [fault for fault in live if not fault.fails]:
            rules = " ".join(f"--ignore {rule}" for rule in sorted({fault.rule for fault in changed}))
            reason = (
                "No edit gives the old results for the lines below. Run the code on the release that it was written for"
            )
            translation.refusal = FixRefusal(f"{reason}, or pass {rules} to accept different results.", live)
        elif live and translation.edits and UNFINISHED not in self.review.asked.ignored:
            reason = "The code would still fail at the lines below. Edit them yourself and run --fix again"
            translation.refusal = FixRefusal(
                f"{reason}, or add `--ignore {UNFINISHED}` to make the other edits now.", live
            )
        return translation

    @cached_property
    def faulty(self) -> set[Module]:
        """The modules with a fault that may run."""
        return {
            fault.module for fault in self.review.faults_to_fix if not self.review.subject.flow.is_dead(*fault.site)
        }

    @property
    def modules(self) -> list[Module]:
        return self.review.program.modules


def _flags_for(setup: Setup) -> str:
    keras = f",keras-{setup.keras.name}" if setup.keras and has_its_own_keras(setup) else ""
    return f"--from {setup.tensorflow.name}{keras}"


def mismatch_in_words(source: SourceReleases) -> str:
    assert source.mismatch
    module = source.mismatch.sites[0].module
    place = module.place_in_words(source.mismatch.place)
    return (
        f"{setups_in_words(source.setups)} cannot have run {source.mismatch.name}, at {place}. "
        "Give another release with --from, or leave that flag out."
    )
