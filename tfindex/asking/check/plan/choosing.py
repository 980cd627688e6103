"""Narrows all releases down to one, and keeps the reason for each step that decided something."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from tfindex.asking.check.answers import Declared
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.dating.constraints import ReleaseConstraint, nearest
from tfindex.asking.check.dating.declared import PYTHON, is_declared
from tfindex.asking.check.dating.sources import FromOption, keras_near
from tfindex.asking.check.plan.days import DateEvidence
from tfindex.asking.check.plan.imports import place_in
from tfindex.asking.check.plan.survey import Survey
from tfindex.common.history import installing
from tfindex.common.history.releases import KERAS, TENSORFLOW, Release, numbers_of, releases_of, with_title
from tfindex.making.extract.facts import line_and_column

# A declared release counts until the code has this many more names that it lacks than another release does.
MOST_MISSES_OF_A_DECLARED = 3
# The last releases before the changes that broke the most code.
LAST_RELEASES_OF_SERIES = ("2.15", "2.10", "2.3", "1.15", "1.12", "1.8", "1.4")


@dataclass
class ReleaseEvidence:
    survey: Survey
    needed: list[ReleaseConstraint]  # Of what the script gets to.
    of_the_rest: list[ReleaseConstraint]
    declared: list[Declared]  # At most one for each package.
    clues: list[DateEvidence]
    has_keras: bool
    platform: str
    python: str | None = None  # If only one will do.
    given: FromOption = field(default_factory=FromOption)
    preferred: Collection[Release] = ()  # What an index adds: the releases of TensorFlow to keep to, if they fit.


@dataclass
class ReleaseChoice:
    setup: Setup
    reasons: list[str]
    clues: list[DateEvidence]  # Those that it keeps to.
    other: Release | None  # The next to try.


class _Narrowing:
    def __init__(self, setups: list[Setup]) -> None:
        self.setups = setups
        self.reasons: list[str] = []

    def keep(self, fits: Callable[[Setup], object], why: str | None = None) -> bool:
        """False, with nothing changed, if none would be left. A reason counts if it rules out the last one."""
        kept = [setup for setup in self.setups if fits(setup)]
        if kept and why and kept[-1] != self.setups[-1]:
            self.reasons.append(why)
        self.setups = kept or self.setups
        return bool(kept)


def choose(evidence: ReleaseEvidence) -> ReleaseChoice:
    left, survey = _Narrowing(_every_setup(evidence)), evidence.survey
    tensorflow, keras = evidence.given
    left.keep(lambda setup: tensorflow in (None, setup.tensorflow) and keras in (None, setup.keras))
    left.reasons += ["You chose this."] if tensorflow or keras else []
    if python := evidence.python:
        having = installing.with_python(python)
        why = f"Python {python} can install {with_title(TENSORFLOW, having)}."
        left.keep(lambda setup: setup.tensorflow.bit & having, why)
    taking = nearest(evidence.needed, left.setups)
    for declared in (one for one in evidence.declared if one.package != PYTHON):
        _apply_declared_version(left, declared, evidence)
    _keep_nearest(left, evidence.needed, survey)
    left.keep(lambda setup: setup.tensorflow in evidence.preferred)
    why = f"Later releases that can run the code have no wheel for {installing.PLATFORM_TITLES[evidence.platform]}."
    left.keep(
        lambda setup: installing.pythons_for_a_day(setup.tensorflow, evidence.platform, setup.tensorflow.day), why
    )
    _keep_nearest(left, evidence.of_the_rest, survey)
    clues = [clue for clue in evidence.clues if left.keep(partial(_was_out_by, clue.day), clue.why)]
    for declared in (one for one in evidence.declared if one.package == PYTHON):
        left.keep(partial(is_declared, declared=declared), f"{survey.shown(declared.path)} asks for {declared.wanted}.")
    last = left.setups[-1].tensorflow
    left.keep(lambda setup: setup.tensorflow == last)
    has_a_keras_of_its_day = left.keep(partial(_was_out_by, installing.last_day_of(last)))
    chosen = left.setups[-1] if has_a_keras_of_its_day else left.setups[0]
    reasons = left.reasons or ["It is the newest, and nothing in the project rules it out."]
    return ReleaseChoice(chosen, reasons, clues, _next_to_try(chosen, taking))


def _next_to_try(chosen: Setup, taking: list[Setup]) -> Release | None:
    """Returns an older TensorFlow to suggest if the chosen one fails: the last release of the series two back, or else
    one back. It prefers the same major version unless the code uses the keras package."""
    earlier = [one for one in taking if one.tensorflow.position < chosen.tensorflow.position]
    alike = [one for one in earlier if chosen.keras or one.is_version_1 == chosen.is_version_1]
    lasts = list(
        dict.fromkeys(one.tensorflow for one in alike or earlier if one.tensorflow.name in LAST_RELEASES_OF_SERIES)
    )
    return next(iter(lasts[-2:]), None)


def _every_setup(evidence: ReleaseEvidence) -> list[Setup]:
    """Oldest first. A Keras that the project or the user pairs with a TensorFlow is taken at their word."""
    if not evidence.has_keras:
        return [Setup(release, None) for release in releases_of(TENSORFLOW)]
    pairs = {Setup(one, keras) for one in releases_of(TENSORFLOW) for keras in keras_near(one)}
    named = {one.package: one.releases for one in evidence.declared if len(one.releases) == 1}
    named |= {one.package: [one.name] for one in evidence.given if one}
    tensorflows, kerases = (
        [one for one in releases_of(p) if one.name in named.get(p, ())] for p in (TENSORFLOW, KERAS)
    )
    pairs |= {Setup(one, keras) for one in tensorflows for keras in kerases if _may_be_paired(one, keras, evidence)}
    return sorted(pairs, key=lambda setup: (setup.tensorflow.position, setup.keras and setup.keras.position))


def _may_be_paired(tensorflow: Release, keras: Release, evidence: ReleaseEvidence) -> bool:
    """From 2.5 on, TensorFlow asks for a Keras itself."""
    return evidence.given.keras is not None or (
        numbers_of(tensorflow.name) < (2, 5) and numbers_of(keras.name) < (2, 5)
    )


def _was_out_by(day: str, setup: Setup) -> bool:
    return all(release.day <= day for release in setup if release)


def _apply_declared_version(left: _Narrowing, declared: Declared, evidence: ReleaseEvidence) -> None:
    """Narrows the candidates to the declared version, unless the code fits other releases clearly better.

    Bots often raise a declared version without changing the code.
    """

    def fewest_misses(setups: list[Setup]) -> int:
        return min(sum(not one.runs_on_setup(setup) for one in evidence.needed) for setup in setups)

    said = f"{evidence.survey.shown(declared.path)} asks for {declared.wanted}"
    if not (allowed := [setup for setup in left.setups if is_declared(setup, declared)]):
        return
    misses, fewest = fewest_misses(allowed), fewest_misses(left.setups)
    is_near = fewest > 0 and misses - fewest < MOST_MISSES_OF_A_DECLARED  # No release takes all of the code.
    if misses == fewest or is_near:
        left.keep(allowed.__contains__, said + ".")
    else:
        left.reasons.append(f"{said}, which cannot run this code.")


def _keep_nearest(left: _Narrowing, constraints: list[ReleaseConstraint], survey: Survey) -> None:
    kept = nearest(constraints, left.setups)
    following = left.setups[left.setups.index(kept[-1]) + 1 :][:1]
    ruling = (one for later in following for one in constraints if one.is_met_by(kept[-1]) and not one.is_met_by(later))
    left.keep(kept.__contains__, next((_in_words(one, survey) for one in ruling), None))


def _in_words(constraint: ReleaseConstraint, survey: Survey) -> str:
    needs = f"needs {with_title(constraint.package, constraint.releases)}"
    if not constraint.sites:
        return f"{constraint.name} {needs}."
    place = place_in(survey, constraint.sites[0].module, line_and_column(constraint.place)[0])
    return f"{place} has {constraint.name}, which {needs}."
