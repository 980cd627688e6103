"""The page that shows one name in two releases, side by side."""

from dataclasses import dataclass
from typing import NamedTuple

from flask import Blueprint, abort, redirect, render_template, request
from werkzeug import Response

from tfindex.asking.history.answers import Timeline
from tfindex.asking.history.timeline import parameters_in
from tfindex.asking.query.commands.code_diff import SideBySide
from tfindex.common.cache.places import is_built
from tfindex.common.history.releases import TENSORFLOW
from tfindex.faces.face_index import FaceIndex, open_for_face
from tfindex.faces.web.addresses import index, of_history
from tfindex.faces.web.history import indexed_release

pages = Blueprint("comparing", __name__)


class ComparedParameter(NamedTuple):
    text: str
    is_shared: bool  # The other release has it too, with the same default.


@dataclass
class Side:
    release: str
    parameters: list[ComparedParameter] | None  # None if the release lacks the name.
    has_index: bool


@pages.get("/diff/<path:name>")
def diff_page(name: str) -> Response | str:
    answer = index().history(name)
    timelines = [one for one in answer.timelines if one.releases]
    if not timelines:
        return redirect(of_history(name))  # That page says why, and has the near names.
    timeline = min(timelines, key=lambda one: one.package != TENSORFLOW)
    indexed = indexed_release(timeline.package)
    own = indexed.name if indexed else None
    new = _chosen("new", timeline) or own or timeline.releases[-1]
    old = _chosen("old", timeline) or _last_change_before(timeline, new)
    listed = {release: parameters_in(timeline, release) for release in (old, new)}
    sides = [
        Side(
            release=release,
            parameters=_marked(listed[release], listed[other]),
            has_index=release == own or (timeline.package == TENSORFLOW and is_built(release)),
        )
        for release, other in ((old, new), (new, old))
    ]
    code = _code(timeline.name, old, new, own) if old != new and all(side.has_index for side in sides) else None
    return render_template("diff.html", timeline=timeline, sides=sides, code=code, own=own)


def _chosen(argument: str, timeline: Timeline) -> str | None:
    release = request.args.get(argument)
    if release and release not in timeline.all_releases:
        abort(404, f"The history has no release {release}. Choose one of {', '.join(timeline.all_releases)}.")
    return release


def _last_change_before(timeline: Timeline, new: str) -> str:
    """An earlier release that has an index, or else the last one in which the name was otherwise."""
    earlier = timeline.all_releases[: timeline.all_releases.index(new)]
    having = [release for release in earlier if release in timeline.releases]
    built = [release for release in having if timeline.package == TENSORFLOW and is_built(release)]
    changed_in = {event.release for event in timeline.events}
    before_a_change = [
        one for one, after in zip(earlier, timeline.all_releases[1:], strict=False) if after in changed_in
    ]
    return (built or [one for one in before_a_change if one in having] or having[:1] or earlier or [new])[-1]


def _marked(own: list[str] | None, others: list[str] | None) -> list[ComparedParameter] | None:
    return None if own is None else [ComparedParameter(text, others is None or text in others) for text in own]


def _code(name: str, old: str, new: str, own: str | None) -> SideBySide:
    def opened(release: str) -> FaceIndex:
        return open_for_face(index().path if release == own else release)

    with opened(old) as before, opened(new) as after:
        return before.side_by_side(after, name)
