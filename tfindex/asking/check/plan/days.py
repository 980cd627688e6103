"""What tells when a project was written."""

import os
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from statistics import median_high
from typing import NamedTuple

from tfindex.asking.check.plan.imports import ThirdPartyImport, place_in
from tfindex.asking.check.plan.neighbours import PackageRelease, first_without, releases_of_neighbour
from tfindex.asking.check.plan.survey import Survey
from tfindex.common.history.installing import days_after

GIT_SECONDS = 10
FIRST_NEW_GYM = "0.26"  # Its `step` gives `truncated` too, and its `reset` a pair. No name tells that.


class DateEvidence(NamedTuple):
    """The project is no later than this."""

    day: str
    why: str  # A sentence.
    is_exact_date: bool = False  # It is of that very day.
    first_without: PackageRelease | None = None  # The release that dropped a name which it uses.


def clues_in(survey: Survey, taken: list[ThirdPartyImport]) -> list[DateEvidence]:
    """The surest first."""
    return [
        *_by_dropped_names(survey, taken),
        *_by_old_gym(survey, taken),
        *filter(None, [_by_git(survey) or _by_file_times(survey)]),
    ]


def _day_of(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()


def _by_git(survey: Survey) -> DateEvidence | None:
    """The very last commit is often a README's, years later. `rev-list` starts no program that a checkout names."""
    above = (survey.folder, *survey.folder.parents) if survey.folder and survey.reads_the_rest else ()
    if not any(os.path.exists(folder / ".git") for folder in above):
        return None
    command = ["git", "-C", str(survey.folder), "rev-list", "-1", "--timestamp", "HEAD", "--", "*.py"]
    variables = os.environ | {"GIT_NO_LAZY_FETCH": "1"}
    with suppress(OSError, subprocess.TimeoutExpired, IndexError, ValueError, OverflowError):
        said = subprocess.run(
            command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=GIT_SECONDS
        )
        day = _day_of(int(said.stdout.split()[0]))
        return DateEvidence(day, f"The last commit to a Python file was on {day}.", is_exact_date=True)
    return None


def _by_file_times(survey: Survey) -> DateEvidence | None:
    """A zip gives its files the day of its commit. The few that the user has changed since do not count."""
    with suppress(OSError, ValueError, OverflowError):
        day = _day_of(median_high(os.path.getmtime(path) for path in survey.project.scripts))
        return DateEvidence(day, f"The project's files were last changed on {day}.")
    return None


def _by_old_gym(survey: Survey, taken: list[ThirdPartyImport]) -> list[DateEvidence]:
    making = [one for one in taken if one.name == "gym.make"]
    if not making or any("trunc" in script.code for script in survey.project.scripts.values() if "gym" in script.code):
        return []
    new = next(one for one in releases_of_neighbour("gym") if one.release == FIRST_NEW_GYM)
    place = place_in(survey, making[0].module, making[0].line)
    why = f"{place} has gym.make and no `truncated`, which gym {new.release} added to each step on {new.day}."
    return [DateEvidence(days_after(new.day, -1), why, first_without=new)]


def _by_dropped_names(survey: Survey, taken: list[ThirdPartyImport]) -> list[DateEvidence]:
    found: dict[tuple[str, str], DateEvidence] = {}
    for one in (one for one in taken if not one.is_guarded):
        if dropped := first_without(one.name):
            name, lacking = dropped
            place = place_in(survey, one.module, one.line)
            why = f"{place} has {name}, which {lacking.distribution} {lacking.release} removed on {lacking.day}."
            found.setdefault(lacking[:2], DateEvidence(days_after(lacking.day, -1), why, first_without=lacking))
    return sorted(found.values(), key=lambda clue: clue.day, reverse=True)
