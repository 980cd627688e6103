"""Chooses among the rules that fit an error, and grades the one that wins. No rule knows of another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice, WordingMatch
from tfindex.asking.query.explain.advice.computed.everything import computed_advice
from tfindex.asking.query.explain.advice.rules import AdviceRule, rules
from tfindex.asking.query.explain.advice.wordings import written_advice
from tfindex.asking.query.explain.answers import Cause
from tfindex.asking.query.explain.origin import Origin, Owner
from tfindex.common.grades import Grade
from tfindex.common.history.releases import TENSORFLOW, release_mask, with_title

# How exact a rule's evidence is: the letters of its wording, and this many more for each of the rest.
EXACTNESS = {"values": 25, "clue": 30, "confirmed_setup": 5}
MAX_RIVALS = 2
USUAL = "Other causes are possible."
OTHER_SETUP = "This advice is for {setup}, and your error text does not show your versions."
NOT_RUN = "The tests of tfindex have not reproduced this error. The cause is confirmed at {source}"
MAY_BE_ANOTHERS = (
    "Other libraries have this message too. The whole traceback or log would show which library raised it."
)
ONE_OF_TWO = "This error has two possible causes."


class Candidate(NamedTuple):
    rule: AdviceRule
    advice: ErrorAdvice
    evidence: WordingMatch
    setup_fits: bool | None  # Whether the versions that its rule asks for ran. None if that is not known.

    @property
    def exactness(self) -> int:
        features = {
            "values": self.evidence.has_values,
            "clue": self.advice.clues,
            "confirmed_setup": len(_setup_of(self.rule)) if self.setup_fits else 0,
        }
        return self.evidence.letters + sum(EXACTNESS[name] * amount for name, amount in features.items())


class ChosenCauses(NamedTuple):
    causes: list[Cause]  # One, or two that the paste cannot tell apart, or none.
    advice: ErrorAdvice | None  # Behind the first.


def advise(case: Case) -> ChosenCauses:
    if case.origin.owner is Owner.ANOTHER_LIBRARY:
        return ChosenCauses([], None)
    candidates = [
        Candidate(rules()[advice.rule], advice, evidence, _setup_fits(rules()[advice.rule], case.origin))
        for advice, evidence in (*computed_advice(case), *written_advice(case))
    ]
    possible = [one for one in candidates if not _is_ruled_out(one, case)]
    if not possible:
        return ChosenCauses([], None)
    best = max(possible, key=lambda one: (one.exactness, -one.evidence.start))
    equals = {
        one.rule.name: one for one in possible if (one.exactness, one.evidence) == (best.exactness, best.evidence)
    }
    rivals = list(equals.values())[:MAX_RIVALS]
    return ChosenCauses([_cause(one, case.origin, has_rival=len(rivals) > 1) for one in rivals], rivals[0].advice)


def advise_if_tensorflows(case: Case) -> list[Cause]:
    """For a bare message that other libraries have too. With no frames, only the user knows whose it is."""
    if case.origin.owner is not Owner.UNDETERMINED or case.error.frames:
        return []
    causes = advise(case._replace(origin=case.origin._replace(owner=Owner.YOUR_USE_OF_IT))).causes
    return [replace(cause, certainty=Grade.UNKNOWN, grounds=MAY_BE_ANOTHERS) for cause in causes]


def _is_ruled_out(candidate: Candidate, case: Case) -> bool:
    rule, was_raised = candidate.rule, bool(case.error.exception and case.error.frames)
    may_be_anothers = rule.shared and not case.origin.shows_tensorflow
    return candidate.setup_fits is False or may_be_anothers or (rule.harmless and was_raised)


def _is_a_condition(requirement: str) -> bool:
    """A bare name only asks that its version be shown."""
    return any(sign in requirement for sign in "<=>")


def _setup_of(rule: AdviceRule) -> list[str]:
    """In words."""
    keras = [f"Keras {rule.keras}"] if rule.keras else []
    releases = [with_title(TENSORFLOW, release_mask(TENSORFLOW, rule.releases))] if rule.releases else []
    return [*keras, *releases, *filter(_is_a_condition, rule.installed)]


def _setup_fits(rule: AdviceRule, origin: Origin) -> bool | None:
    tests: list[bool | None] = []
    if rule.keras:
        tests.append(None if origin.keras is None else origin.keras == rule.keras)
    if rule.releases:
        common = origin.releases & release_mask(TENSORFLOW, rule.releases)
        tests.append(True if common == origin.releases else None if common else False)
    if any(map(_is_a_condition, rule.installed)):
        versions = _versions(rule.installed, origin)
        tests.append(None if origin.installed is None else all(fits for _, fits in versions.values()))
    if False in tests:
        return False
    return None if None in tests else True


def _versions(requirements: Sequence[str], origin: Origin) -> dict[str, tuple[str, bool]]:
    """For each package that is asked about, its installed version and whether that meets the requirement."""
    if not (origin.installed and requirements):
        return {}
    from packaging.requirements import Requirement

    found = {}
    for requirement in map(Requirement, requirements):
        version = origin.installed.get(requirement.name)
        fits = not requirement.specifier or (version is not None and requirement.specifier.contains(version, True))
        found[requirement.name] = version or "not installed", fits
    return found


def _grounds(candidate: Candidate, has_rival: bool) -> str | None:
    """Why it is only likely. None where the evidence shows the cause, and a program proves the cure."""
    rule = candidate.rule
    if has_rival:
        return ONE_OF_TWO
    if not rule.proofs:
        return NOT_RUN.format(source=rule.source)
    if candidate.advice.doubt:
        return candidate.advice.doubt
    if candidate.setup_fits is None:
        return OTHER_SETUP.format(setup=" with ".join(_setup_of(rule)))
    return None if rule.shows_cause else USUAL


def _cause(candidate: Candidate, origin: Origin, has_rival: bool) -> Cause:
    rule, advice = candidate.rule, candidate.advice
    grounds = _grounds(candidate, has_rival)
    versions = ", ".join(f"{name} {version}" for name, (version, _) in _versions(rule.installed, origin).items())
    return Cause(
        rule=rule.name,
        problem=advice.problem,
        cure=advice.cure,
        harmless=rule.harmless,
        certainty=Grade.known_if(grounds is None),
        grounds=grounds,
        sign=rule.sign if grounds else None,
        details=advice.details | ({"installed": versions} if versions else {}),
        commands=advice.commands,
    )
