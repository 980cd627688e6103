"""All that is found in one program: what fails, the releases that it was written for, and what has changed since."""

from dataclasses import dataclass
from functools import cached_property

from tfindex.asking.check.answers import Declared
from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.setups import LAST_OF_KERAS_2
from tfindex.asking.check.dating.constraints import ReleaseConstraint, constraints_of, needs_of
from tfindex.asking.check.dating.declared import declarations
from tfindex.asking.check.dating.sources import FromOption, SourceReleases, infer_source_releases, source_given
from tfindex.asking.check.faults import CompatMeasure, Fault
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.rules import catalog
from tfindex.asking.check.rules.changed import withdraw_unsafe_renames
from tfindex.asking.check.rules.judge import Judge
from tfindex.asking.check.rules.rule import RuleInput
from tfindex.common.history.releases import KERAS, TENSORFLOW, release_mask


@dataclass
class CheckContext:
    """What all programs of one run are judged by."""

    installed: Installed
    judge: Judge | None  # None with no index.
    given: FromOption | None
    ignored: frozenset[str]


class Review:
    def __init__(self, program: UserProgram, asked: CheckContext) -> None:
        self.program, self.asked, self.installed = program, asked, asked.installed
        self.subject = RuleInput(program, asked.installed, asked.judge)
        every = list(catalog.faults_of_the_code(self.subject))
        self.silenced: list[Fault] = []
        found: list[Fault] = []
        for fault in every:
            if catalog.is_silenced(fault, asked.ignored):
                self.silenced.append(fault)
            else:
                found.append(fault)
        # A comment says that a line is all right. `--ignore` only hides a fault, which still tells the code's age.
        excused = {fault.site for fault in self.silenced if fault.fails and catalog.is_silenced(fault, frozenset())}
        self._dating_faults = [fault for fault in every if fault.site not in excused and not fault.requirements]
        self.constraints = constraints_of(program, self._dating_faults, excused)
        self.lacking = [fault for fault in found if fault.requirements]
        self.requirements = [requirement for fault in self.lacking for requirement in fault.requirements]
        self.code_faults = [one for one in found if one.message and not one.requirements and self._applies(one)]

    def _applies(self, fault: Fault) -> bool:
        """Whether the installation is not among the releases that take it."""
        installed = self.installed
        if fault.tensorflow == fault.keras == "-":
            return True
        if fault.fixed_by is CompatMeasure.KERAS_2:
            return self.program.has_keras_3
        has_keras = self.program.evaluation.keras == "keras" and installed.keras is not None
        fails_keras = has_keras and installed.keras and not release_mask(KERAS, fault.keras) & installed.keras.bit
        return bool(fails_keras) or not release_mask(TENSORFLOW, fault.tensorflow) & installed.tensorflow.bit

    @cached_property
    def version_failure_sites(self) -> list[StepSite]:
        """The steps that fail here because the code is for another release."""
        if self.asked.judge is None:
            return [site for one in self.constraints if not one.is_met_by(self.installed.setup) for site in one.sites]
        failing = (
            fault
            for fault in self._dating_faults
            if fault.fails and fault.message and not fault.is_unrelated_to_version
        )
        return [fault.site for fault in failing if self._applies(fault)]

    @cached_property
    def running(self) -> list[Module]:
        """The entries that may work on the installed release as they are."""
        return self.subject.flow.running(self.version_failure_sites)

    @cached_property
    def declared(self) -> list[Declared]:
        return declarations(module.script for module in self.program.modules)

    @cached_property
    def source(self) -> SourceReleases:
        today = self.installed.setup
        if self.asked.given:
            return source_given(self.asked.given, self.constraints, self.subject.flow, today)
        if not (
            self.declared or self.version_failure_sites or any(one.kind != "deprecated" for one in self.code_faults)
        ):
            return SourceReleases(setups=[], likely=[], basis="code", may_target_installed=True)
        runs_today = not self.version_failure_sites or bool(self.running)
        return infer_source_releases(
            self.constraints + self._keras_2_constraints_from_index(),
            self.subject.flow,
            self.declared,
            today,
            runs_today,
        )

    def _keras_2_constraints_from_index(self) -> list[ReleaseConstraint]:
        """The index knows of things that Keras 3 lacks and the history does not list, such as an object's attribute."""
        found = []
        for fault in (fault for fault in self.code_faults if fault.fails and fault.fixed_by is CompatMeasure.TWINS):
            needs = list(needs_of(fault.use)) if fault.use and "keras" in fault.use.name else None
            if needs is not None and all(ReleaseConstraint(*need).is_met_by(self.installed.setup) for need in needs):
                releases = release_mask(TENSORFLOW, "-" + LAST_OF_KERAS_2)
                found.append(ReleaseConstraint(TENSORFLOW, releases, fault.name, fault.place, [fault.site]))
        return found if self.program.has_keras_3 else []

    def changes_since(self, source: SourceReleases) -> list[Fault]:
        told = {fault.site for fault in self.code_faults if fault.fails and fault.rule != "unknown-argument"}
        found = catalog.faults_of_meaning(self.subject, source) if self.asked.judge and source.setups else ()
        heeded = (fault for fault in found if not catalog.is_silenced(fault, self.asked.ignored))
        return [fault for fault in heeded if fault.rule != "moved-argument" or fault.site not in told]

    @cached_property
    def faults(self) -> list[Fault]:
        """Without the packages that are lacking. Code that may be of today has nothing that changed."""
        withdraw_unsafe_renames(self.program, self.source, self.code_faults)
        return self.code_faults + (self.changes_since(self.source) if self.source.is_old else [])

    @cached_property
    def faults_to_fix(self) -> list[Fault]:
        return [fault for fault in self.faults if fault.kind != "deprecated"]
