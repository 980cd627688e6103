"""A name's history as a strip of releases, and the pages of a history and of a release."""

from dataclasses import dataclass

from flask import Blueprint, render_template

from tfindex.asking.history.answers import Event, History, Timeline
from tfindex.asking.query.answers import Answer
from tfindex.common.history.installing import PLATFORM_TITLES
from tfindex.common.history.releases import KERAS, Release, release_for
from tfindex.faces.render.history import wheels_by_pythons
from tfindex.faces.web.addresses import index

pages = Blueprint("history", __name__)


@dataclass
class ReleaseCell:
    release: str
    state: str  # present, deprecated or absent.
    events: list[Event]
    is_installed: bool

    @property
    def has_new_parameters(self) -> bool:
        return any(event.parameter or event.change == "reordered" for event in self.events)


def indexed_release(package: str) -> Release | None:
    return release_for(package, index().keras_version if package == KERAS else index().version)


def strip_of(timeline: Timeline) -> list[ReleaseCell]:
    installed = indexed_release(timeline.package)
    cells, is_deprecated = [], False
    for release in timeline.all_releases:
        events = [event for event in timeline.events if event.release == release]
        changes = {event.change for event in events}
        is_deprecated = "deprecated" in changes or (is_deprecated and not changes & {"undeprecated", "removed"})
        cells.append(
            ReleaseCell(
                release=release,
                state="absent" if release not in timeline.releases else "deprecated" if is_deprecated else "present",
                events=events,
                is_installed=installed is not None and installed.name == release,
            )
        )
    return cells


def histories_for(answer: Answer) -> list[History]:
    """Of the name that was asked for, if it is an old one, and of the one that answers."""
    shown = answer.definition or answer.op
    is_public = shown is not None and index().knows(shown.name)
    own = index().exact_history(shown.name) if shown and is_public else None
    is_old = (answer.successor or not shown) and not index().knows(answer.query)
    past = index().in_history(answer.query) if is_old else None
    asked = index().exact_history(past.name if past else answer.query) if is_old else None
    return list({one.timelines[0].name: one for one in (asked, own) if one}.values())


@pages.get("/history/<path:name>")
def history_page(name: str) -> tuple[str, int]:
    answer = index().history(name)
    if facts := answer.release:
        wheels = wheels_by_pythons(facts)
        return render_template("release.html", facts=facts, wheels=wheels, here=PLATFORM_TITLES[facts.platform]), 200
    return render_template(
        "history.html", answer=answer, platforms=PLATFORM_TITLES
    ), 200 if answer.timelines or answer.found else 404
