"""What tells when a project was written."""

import os
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from statistics import median_high
from typing import NamedTuple

from tfindex.asking.check.plan.imports import Taken, place_in
from tfindex.asking.check.plan.neighbours import Neighbour, first_without
from tfindex.asking.check.plan.survey import Survey
from tfindex.common.history.installing import days_after

GIT_SECONDS = 10


class Limit(NamedTuple):
    """The project is no later than this."""

    day: str
    why: str  # A sentence.
    is_the_day: bool = False  # It is of that very day.
    first_without: Neighbour | None = None  # The release that dropped a name which it uses.


def limits_of(survey: Survey, taken: list[Taken]) -> list[Limit]:
    """The surest first."""
    return [*_by_dropped_names(survey, taken), *filter(None, [_by_git(survey) or _by_file_times(survey)])]


def _day_of(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()


def _by_git(survey: Survey) -> Limit | None:
    """The very last commit is often a README's, years later. `rev-list` starts no program that a checkout names."""
    if survey.folder is None or not any((one / ".git").exists() for one in (survey.folder, *survey.folder.parents)):
        return None
    command = ["git", "-C", str(survey.folder), "rev-list", "-1", "--timestamp", "HEAD", "--", "*.py"]
    variables = os.environ | {"GIT_NO_LAZY_FETCH": "1"}
    with suppress(OSError, subprocess.TimeoutExpired, IndexError, ValueError, OverflowError):
        said = subprocess.run(
            command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=GIT_SECONDS
        )
        day = _day_of(int(said.stdout.split()[0]))
        return Limit(day, f"The last commit to a Python file is of {day}.", is_the_day=True)
    return None


def _by_file_times(survey: Survey) -> Limit | None:
    """A zip gives its files the day of its commit. The few that the user has changed since do not count."""
    with suppress(OSError, ValueError, OverflowError):
        day = _day_of(median_high(os.path.getmtime(path) for path in survey.project.scripts))
        return Limit(day, f"The project's files were last changed on {day}.")
    return None


def _by_dropped_names(survey: Survey, taken: list[Taken]) -> list[Limit]:
    found: dict[tuple[str, str], Limit] = {}
    for one in (one for one in taken if not one.is_guarded):
        if dropped := first_without(one.name):
            name, lacking = dropped
            place = place_in(survey, one.module, one.line)
            why = f"{place} has {name}, which {lacking.distribution} {lacking.release} dropped on {lacking.day}."
            found.setdefault(lacking[:2], Limit(days_after(lacking.day, -1), why, first_without=lacking))
    return sorted(found.values(), key=lambda limit: limit.day, reverse=True)
