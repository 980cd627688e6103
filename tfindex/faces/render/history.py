"""Shows the answer to `history`."""

from itertools import groupby

from tfindex.asking.history.answers import Event, History, ReleaseFacts, ReleaseNote, Timeline
from tfindex.common.history.installing import PLATFORM_TITLES, with_python
from tfindex.common.history.releases import PACKAGE_TITLES
from tfindex.faces.render.screen import Screen, place, styled
from tfindex.faces.render.wording import spans_in_words

MAX_NOTES = 6
COLOURS = {"added": "green", "removed": "red", "deprecated": "yellow"}


def show_history(screen: Screen, answer: History) -> None:
    if answer.release:
        _show_release(screen, answer.release)
        if with_python(answer.query.strip()):
            screen.line()
            screen.line(styled("dim", f"For Python {answer.query}: tfindex history python{answer.query.strip()}"))
        return
    if answer.python:
        _show_python(screen, answer)
        return
    if not answer.timelines:
        screen.line("No release of TensorFlow or Keras has a public name ", styled("bold", answer.query), ".")
        if answer.suggestions:
            screen.prose(f"Did you mean (suggestions, not matches): {', '.join(answer.suggestions)}")
        return
    for position, timeline in enumerate(answer.timelines):
        if position:
            screen.line()
        _show_timeline(screen, timeline, answer.argument, is_brief=bool(position))
    if answer.successor or answer.advice:
        screen.line()
        today = f"Write {answer.successor}. " if answer.successor else ""
        screen.flow([styled("bold", "Today  ")], (today + (answer.advice or "")).split())
    if answer.release_notes:
        _show_release_notes(screen, answer.release_notes)
    if answer.alternatives:
        screen.line()
        screen.prose(f"Others with this name: {', '.join(answer.alternatives)}", style="dim")


def _show_timeline(screen: Screen, timeline: Timeline, argument: str | None, is_brief: bool) -> None:
    package = PACKAGE_TITLES[timeline.package]
    where = spans_in_words(timeline.package, timeline.releases)
    name = f"{timeline.name}({argument}=)" if argument else timeline.name
    lead = [styled("dim", f"{'argument' if argument else timeline.kind} "), styled("name", name), "   "]
    screen.flow(lead, (f"in {package} {where}" if where else f"in no release of {package}").split(), indent=4)
    if is_brief:
        return
    for (release, keras), events in groupby(timeline.events, key=lambda event: (event.release, event.keras)):
        words = ["with", "Keras", f"{keras}:"] if keras else []
        words += [word for said in event_words(list(events), timeline) for word in said.split(" ")]
        screen.flow([styled("bold", f"  {release:<6}")], [styled(COLOURS[w], w) if w in COLOURS else w for w in words])
    if timeline.parameters and not argument:
        screen.flow([styled("dim", "  last  ")], f"({', '.join(timeline.parameters)})".split(), most=3)
    for other, releases in timeline.other_names.items():
        screen.line(styled("dim", "  also  "), f"{other} in {spans_in_words(timeline.package, releases)}")


def event_words(events: list[Event], timeline: Timeline) -> list[str]:
    """For the events of one release."""
    said = []
    for change, alike in groupby(sorted(events, key=lambda event: event.change), key=lambda event: event.change):
        group = list(alike)
        names = ", ".join(f"{event.parameter}={event.new}" if event.new else event.parameter or "" for event in group)
        is_first = group[0].release == timeline.all_releases[0]
        wordings = {
            "added": "already exists (there is no data before this release)" if is_first else "added",
            "undeprecated": "no longer deprecated",
            "parameter_added": f"adds {names}",
            "parameter_removed": f"removes {names}",
            "parameter_unlisted": f"still accepts {names} as a keyword, but the signature does not list it",
            "parameter_in_kwargs": f"no longer lists {names}, which its **kwargs may still accept",
            "default_changed": ", ".join(map(_new_default, group)),
            "reordered": f"new order: {group[0].new}",
        }
        said.append(wordings.get(change, change))
    return [words + ";" for words in said[:-1]] + said[-1:]


def _new_default(event: Event) -> str:
    now = "is now required" if event.new is None else f"now defaults to {event.new}"
    return f"{event.parameter} {now} (was {event.old or 'required'})"


def wheels_by_pythons(facts: ReleaseFacts) -> list[tuple[list[str], list[str]]]:
    """Each set of Pythons, with the titles of the platforms that have wheels for just those."""
    by_pythons = groupby(sorted(facts.pythons, key=facts.pythons.__getitem__), key=facts.pythons.__getitem__)
    return [(pythons, [PLATFORM_TITLES[one] for one in platforms]) for pythons, platforms in by_pythons]


def _show_release(screen: Screen, facts: ReleaseFacts) -> None:
    def fact(label: str, text: str) -> None:
        screen.flow([styled("dim", f"  {label:<12}")], text.split())

    screen.line(styled("name", f"{PACKAGE_TITLES[facts.package]} {facts.release}"), f"   last patch {facts.version}")
    if facts.package != "tensorflow":
        described = f"; the facts below are for {facts.tensorflow[-1]}" if len(facts.tensorflow) > 1 else ""
        fact("TensorFlow", _range(facts.tensorflow) + described)
    for position, (pythons, platforms) in enumerate(wheels_by_pythons(facts)):
        fact("" if position else "Python", f"{' '.join(pythons)} on {', '.join(platforms)}")
    if facts.earlier_patches:
        fact("", ", ".join(f"{python} only up to {version}" for python, version in facts.earlier_patches.items()))
    fact("NumPy", facts.numpy)
    if facts.keras:
        fact("Keras", _range(facts.keras))
    if facts.cuda:
        fact("GPU", f"CUDA {facts.cuda}, cuDNN {facts.cudnn}")
    if facts.platform not in facts.pythons:
        screen.line()
        screen.prose(
            f"It has no wheel for {PLATFORM_TITLES[facts.platform]}. Run these lines on another machine, or in a "
            "container for linux/amd64.",
            style="yellow",
        )
    else:
        release = facts.tensorflow[-1] + (f",keras-{facts.release}" if facts.package == "keras" else "")
        fact("to use it", f"tfindex run --release {release} SCRIPT, or install it as below")
    for tool, lines in facts.install.items():
        screen.heading(f"Install with {tool}")
        for line in lines:
            screen.line("  ", line)
    screen.heading("For an NVIDIA card" + (", instead of the last pip command" if facts.gpu_install else ""))
    for line in facts.gpu_install:
        screen.line("  ", line)
    if facts.gpu_note:
        screen.prose(facts.gpu_note, 2, "yellow")
    if facts.companion_lines:
        screen.heading("Add-ons")
    for line in facts.companion_lines.values():
        screen.line("  ", line)


def _show_python(screen: Screen, answer: History) -> None:
    if not answer.releases:
        screen.line(f"No release of TensorFlow has a wheel for Python {answer.python}.")
        return
    where = spans_in_words("tensorflow", answer.releases)
    screen.line(styled("name", f"Python {answer.python}"), f"   can install TensorFlow {where}")
    for platform, releases in answer.platforms.items():
        screen.line(
            styled("dim", f"  {PLATFORM_TITLES[platform]:<24}"), spans_in_words("tensorflow", releases) or "none"
        )
    screen.line()
    screen.line(f"To see how to install the newest: tfindex history {answer.releases[-1]}")


def _show_release_notes(screen: Screen, notes: list[ReleaseNote]) -> None:
    screen.heading("Release notes")
    for note in notes[:MAX_NOTES]:
        screen.flow([styled("bold", f"  {note.version:<8}")], note.text.split(), most=2)
    more = f"and {len(notes) - MAX_NOTES} more (--json), " if notes[MAX_NOTES:] else ""
    screen.line(styled("dim", f"  {more}from "), place(notes[0].location))


def _range(releases: list[str]) -> str:
    return f"{releases[0]} to {releases[-1]}" if releases[1:] else releases[0]
