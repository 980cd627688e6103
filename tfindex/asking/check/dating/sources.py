"""The releases that a program may have been written for: as given, as declared, or as its code forces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from tfindex.asking.check.answers import Declared
from tfindex.asking.check.code.flow import Flow
from tfindex.asking.check.code.setups import LAST_OF_KERAS_2, Setup
from tfindex.asking.check.dating.constraints import ReleaseConstraint, nearest, setups_for
from tfindex.asking.check.dating.declared import is_declared
from tfindex.common.errors import TfindexError
from tfindex.common.history import installing
from tfindex.common.history.releases import (
    KERAS,
    TENSORFLOW,
    Release,
    numbers_of,
    release_in,
    release_mask,
    releases_of,
    with_title,
)

LAST_SEPARATE_KERAS = (2, 3)  # From 2.4 on, the keras package is `tf.keras`.
Basis = Literal["given", "declared", "code"]


class FromOption(NamedTuple):
    """What `--from` names."""

    tensorflow: Release | None = None
    keras: Release | None = None


def given_in(source: str | None, flag: str = "--from") -> FromOption | None:
    given = FromOption()
    for text in source.split(",") if source else ():
        release = None if text.strip().lower().endswith("x") else release_in(text)
        if release is None or release.package not in given._fields:
            raise TfindexError(
                f"{flag} takes one exact release, not {text}. Name it as `{flag} 1.15`, or as `{flag} 1.15,keras-2.2`."
            )
        if getattr(given, release.package) not in (None, release):
            raise TfindexError(f"{flag} names two releases of {release.package}. Give the one that the code ran on.")
        given = given._replace(**{release.package: release})
    return given if any(given) else None


@dataclass
class SourceReleases:
    setups: list[Setup]  # Those before the installed one, oldest first.
    likely: list[Setup]  # Those of them that take the most of the code.
    basis: Basis
    may_target_installed: bool  # Then what works on the installed release keeps the meaning that it has there.
    mismatch: ReleaseConstraint | None = None  # A line that the given release cannot have run.

    @property
    def is_old(self) -> bool:
        """Whether the code is known to have run on `setups`, so that it has a meaning there to keep."""
        return not (self.may_target_installed or self.mismatch)

    @property
    def is_version_1(self) -> bool:
        return bool(self.setups) and not self.may_target_installed and self.setups[-1].is_version_1


def setups_in_words(setups: Sequence[Setup]) -> str:
    """`TensorFlow 1.13 to 1.15`, or by the Keras where the code has that package."""
    if keras := {setup.keras.bit for setup in setups if setup.keras}:
        return with_title(KERAS, sum(keras))
    return f"{with_title(TENSORFLOW, sum({setup.tensorflow.bit for setup in setups}))}"


def source_given(
    given: FromOption, constraints: list[ReleaseConstraint], flow: Flow, installed: Setup
) -> SourceReleases:
    setups = nearest(constraints, _setups_given(given, has_keras=setups_for(constraints)[-1].keras is not None))
    of_another_line = [one for one in constraints if _excludes_release_series(one, setups[-1])]
    sure = flow.surely_run([site for one in of_another_line for site in one.sites])
    mismatch = next((one for one in of_another_line if not sure.isdisjoint(one.sites)), None)
    older = _before(setups, installed)
    return SourceReleases(older, older, "given", may_target_installed=not older, mismatch=mismatch if older else None)


def _setups_given(given: FromOption, has_keras: bool) -> list[Setup]:
    if given.tensorflow:
        tensorflows = [given.tensorflow]
    else:
        assert given.keras
        tensorflows = installing.tensorflows_for(given.keras)
    if not has_keras:
        return [Setup(tensorflow, None) for tensorflow in tensorflows]
    return [Setup(one, keras) for one in tensorflows for keras in ([given.keras] if given.keras else keras_near(one))]


def keras_near(tensorflow: Release) -> list[Release]:
    """Those that fit it or, if none is known to, those of the last release before it."""
    earlier = (one for one in reversed(releases_of(TENSORFLOW)) if one.position <= tensorflow.position)
    return next(filter(None, map(installing.keras_for, earlier)))


def _excludes_release_series(constraint: ReleaseConstraint, setup: Setup) -> bool:
    """Whether the constraint rules out the setup's whole series: TensorFlow 1, 2 with Keras 2, or 2 with Keras 3."""
    if setup.has_keras_3:
        line = "3.0-" if constraint.package == KERAS else "2.16-"
    elif constraint.package == KERAS:
        line = "-" + LAST_OF_KERAS_2
    else:
        line = "-1.15" if setup.is_version_1 else "2.0-" + LAST_OF_KERAS_2
    return bool(constraint.releases) and not constraint.releases & release_mask(constraint.package, line)


def _before(setups: list[Setup], installed: Setup) -> list[Setup]:
    return [setup for setup in setups if setup.tensorflow.position < installed.tensorflow.position]


def infer_source_releases(
    constraints: list[ReleaseConstraint], flow: Flow, declared: list[Declared], installed: Setup, runs_today: bool
) -> SourceReleases:
    """Infers the releases that the program was written for, from its code and its declared versions.

    A release that rejects some lines stays a candidate if the program can still compute without them.
    """

    @cache
    def may_run(unmet: tuple[ReleaseConstraint, ...]) -> bool:
        return not unmet or bool(flow.running(site for one in unmet for site in one.sites))

    live = [one for one in constraints if not all(flow.is_dead(*site) for site in one.sites)]
    every = setups_for(constraints)
    near = nearest(live, every)
    later = every[every.index(near[-1]) + 1 :]
    setups = [setup for setup in near + later if may_run(tuple(one for one in live if not one.is_met_by(setup)))]
    if not setups:  # It runs nowhere, so there is no old result to keep. New code often has an old line pasted in.
        is_new = near != _before(near, installed) or any(_is_newer(one, near[-1]) for one in live)
        setups, runs_today = ([], True) if is_new else (near, runs_today)
    setups = _before(setups, installed)
    basis: Basis = "code"
    for one in sorted(declared, key=lambda one: one.package != KERAS):
        allowed = [setup for setup in setups if is_declared(setup, one)]
        is_about_it = one.package == TENSORFLOW or (one.package == KERAS and every[-1].keras)
        if is_about_it and not allowed:
            bearing = (setup for setup in _before(every, installed) if all(need.runs_on_setup(setup) for need in live))
            allowed = [setup for setup in bearing if is_declared(setup, one)]
        if is_about_it and runs_today and is_declared(installed, one):
            setups = allowed
        elif allowed and is_about_it:
            setups, basis, runs_today = allowed, "declared", False
        elif allowed and not runs_today:  # A Python says little, and so only narrows what is known to be old.
            setups = allowed
    likely = nearest(constraints, setups) if setups else []
    return SourceReleases(setups, likely, basis, may_target_installed=runs_today or not setups)


def _is_newer(constraint: ReleaseConstraint, setup: Setup) -> bool:
    release = setup.keras if constraint.package == KERAS else setup.tensorflow
    return release is not None and _excludes_release_series(constraint, setup) and constraint.releases > release.bit


def has_its_own_keras(setup: Setup) -> bool:
    """The keras package was a library by itself, with other defaults and formulas than `tf.keras`."""
    return setup.keras is not None and numbers_of(setup.keras.name) <= LAST_SEPARATE_KERAS
