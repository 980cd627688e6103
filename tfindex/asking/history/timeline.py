"""`history NAME`: when a name came, how it changed, when it left, and what took its place."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from tfindex.asking.history.answers import Event, History, Timeline
from tfindex.asking.history.release import python_in, release_facts, releases_for_python
from tfindex.asking.query.names.past_spellings import argument_in, guesses_at, meanings_of
from tfindex.asking.query.names.spelling import plain_name
from tfindex.asking.query.since import FIRST_OF_KERAS_3
from tfindex.common.history.installing import with_python
from tfindex.common.history.names import OPS, NameRecord, names_for
from tfindex.common.history.releases import (
    KERAS,
    TENSORFLOW,
    Release,
    numbers_of,
    release_in,
    release_mask,
    releases_in_mask,
    releases_of,
)
from tfindex.common.history.twins import aliases_in_history, entry_in, matching_positional_count
from tfindex.common.porting.facts import Fact, name_facts, plain, under_tf
from tfindex.common.porting.lookup import facts_on_argument, lineage

MAX_ALTERNATIVES, MAX_OTHER_NAMES = 4, 3
MAY_BE_TAKEN = "**"  # As the only parameter of an entry: the one that was asked about is left to `**kwargs`.

State = tuple[Release, NameRecord | None]


def history(typed: str, by_index: Callable[[str], str | None]) -> History:
    """`by_index` gives the public name or the op behind a spelling that only an index knows, such as a place."""
    answer = History(typed)
    if python := python_in(typed):
        answer.python, answer.package, answer.platforms = python, TENSORFLOW, releases_for_python(python)
        answer.releases = [release.name for release in releases_in_mask(TENSORFLOW, with_python(python))]
        answer.found = bool(answer.releases)
        return answer
    if release := release_in(typed):
        answer.found, answer.package, answer.releases = True, release.package, [release.name]
        answer.release = release_facts(release)
        return answer
    meanings = meanings_of(typed) or ((indexed := by_index(typed)) and meanings_of(indexed))
    if not meanings:
        answer.suggestions = _private_module_of(typed) or guesses_at(typed)
        return answer
    name, *others = meanings
    answer.argument = argument_in(typed)
    in_other_package = name.removeprefix("tf.") if name.startswith("tf.keras.") else under_tf(name)
    both = [one for one in dict.fromkeys([name, in_other_package]) if names_for(one).releases(one)]
    answer.timelines = [_timeline(one, answer.argument) for one in both]
    answer.package, answer.releases = answer.timelines[0].package, answer.timelines[0].releases
    answer.found = any(timeline.releases for timeline in answer.timelines)
    rivals = (one for one in others if ".compat." not in one and one not in answer.timelines[0].other_names)
    answer.alternatives = list(rivals)[:MAX_ALTERNATIVES]
    _add_successor(answer, name)
    return answer


def _private_module_of(typed: str) -> list[str]:
    """The history has such modules, but not their members."""
    name = under_tf(plain_name(typed))
    module = names_for(name).reach(name)
    return [module] if any(entry.kind == "inner" for entry in names_for(name).meanings(module)) else []


def _timeline(name: str, argument: str | None) -> Timeline:
    names = names_for(name)
    entries, releases = names.meanings(name), releases_of(names.package)
    by_release = _entries(name, argument)
    states = list(zip(releases, by_release, strict=True))
    if name.startswith("tf.keras.") and names_for(name[3:]).releases(name[3:]):
        states = _with_keras_3(states, list(zip(releases_of(KERAS), _entries(name[3:], argument), strict=True)))
    events = [
        replace(event, release=_tensorflow_of_its_day(release), keras=release.name)
        if release not in releases
        else event
        for (release, after), (_, before) in zip(states, [(None, None), *states], strict=False)
        for event in _changes(release.name, before, after)
    ]
    if by_release[-1] is None:  # Its notice was only reworded, since it was removed in the end.
        notices = [event for event in events if event.change in ("deprecated", "undeprecated")]
        events = [event for event in events if event not in notices[1:]]
    last = max(entries, key=lambda entry: entry.releases)
    return Timeline(
        package=names.package,
        name=name.removeprefix(OPS + "."),
        kind="module" if last.kind == "inner" else last.kind,
        releases=[release.name for release, entry in zip(releases, by_release, strict=True) if entry],
        all_releases=[release.name for release in releases],
        events=events,
        parameters=_parameters_of(last),
        other_names={} if argument else _other_names(name, entries),
    )


def parameters_in(timeline: Timeline, release: str) -> list[str] | None:
    """None if that release lacks the name."""
    name = f"{OPS}.{timeline.name}" if timeline.kind == "op" else timeline.name
    entry = entry_in(name, release_mask(timeline.package, release))
    return entry and _parameters_of(entry)


def _parameters_of(entry: NameRecord) -> list[str]:
    return [one.replace(r"\x20", " ") for one in entry.listed()]


def _entries(name: str, argument: str | None) -> list[NameRecord | None]:
    """One for each release. With an argument, each as if it had no other parameter, or None if it does not take it."""
    found: list[NameRecord | None] = []
    for release in releases_of(names_for(name).package):
        entry = entry_in(name, release.bit)
        if entry and argument:
            listed = " ".join(one for one in entry.listed() if one.partition("=")[0] == argument)
            if argument in names_for(entry.name).keywords(entry):
                entry = entry._replace(parameters=listed or f"+{argument}", deprecated=False)
            elif found and found[-1] and _may_take(entry, argument):
                entry = entry._replace(parameters=MAY_BE_TAKEN, deprecated=False)
            else:
                entry = None
        found.append(entry)
    return found


def _with_keras_3(of_tensorflow: list[State], of_keras: list[State]) -> list[State]:
    """From Keras 3 on, `tf.keras` is whichever Keras is installed, so it changes with that package."""
    earlier = [state for state in of_tensorflow if numbers_of(state[0].name) < numbers_of(FIRST_OF_KERAS_3)]
    (_, first), *later = (state for state in of_keras if numbers_of(state[0].name) >= (3,))
    if not any(entry for _, entry in of_tensorflow[len(earlier) :]):
        return of_tensorflow
    release, with_a_later_keras = of_tensorflow[len(earlier)]
    if first and with_a_later_keras:  # Keras 3 soon took some old keywords again.
        keywords = (word for word in with_a_later_keras.parameters.split() if word.startswith("+") and word != "+")
        first = first._replace(parameters=" ".join([first.parameters, *keywords]))
    return [*earlier, (release, first), *later]


def _tensorflow_of_its_day(keras: Release) -> str:
    return max(FIRST_OF_KERAS_3, *(one.name for one in releases_of(TENSORFLOW) if one.day <= keras.day), key=numbers_of)


def _may_take(entry: NameRecord, parameter: str) -> bool:
    """Whether its `**kwargs` may hand on a keyword that the history has not seen taken.

    For a class that lists parameters, the history has followed the keywords through the constructors of its bases.
    """
    if "**" not in entry.parameters or (entry.kind == "class" and entry.defaults()):
        return False
    package = names_for(entry.name).package
    is_of_keras_3 = entry.releases & release_mask(package, "3.0-" if package == KERAS else FIRST_OF_KERAS_3 + "-")
    return not (is_of_keras_3 and facts_on_argument(entry.name, parameter, None, any_new=True))


def _how_it_left(entry: NameRecord, parameter: str) -> str:
    if parameter in names_for(entry.name).keywords(entry):
        return "parameter_unlisted"
    return "parameter_in_kwargs" if _may_take(entry, parameter) else "parameter_removed"


def _changes(release: str, before: NameRecord | None, after: NameRecord | None) -> Iterator[Event]:
    if bool(before) != bool(after):
        yield Event(release, "added" if after else "removed")
    if after and after.deprecated != bool(before and before.deprecated):
        yield Event(release, "deprecated" if after.deprecated else "undeprecated")
    if not (before and after) or before.listed() == after.listed():
        return
    old, new = before.defaults(), after.defaults()
    for name in old:
        if name not in new:
            yield Event(release, _how_it_left(after, name), name)
        elif old[name] != new[name]:
            yield Event(release, "default_changed", name, old[name], new[name])
    yield from (Event(release, "parameter_added", name, None, new[name]) for name in new if name not in old)
    if matching_positional_count(before, after) < min(len(before.positional()), len(after.positional())) and _is_moved(
        before, after
    ):
        yield Event(release, "reordered", None, ", ".join(before.positional()), ", ".join(after.positional()))


def _is_moved(before: NameRecord, after: NameRecord) -> bool:
    """Whether a parameter that needs a value has another place. Those with defaults are mostly passed by keyword."""
    was, now = before.positional(), after.positional()
    required = [name for name, default in before.defaults().items() if default is None and name in was]
    return any(name in now and was.index(name) != now.index(name) for name in required)


def _other_names(name: str, entries: list[NameRecord]) -> dict[str, list[str]]:
    names = names_for(name)
    own = names.releases(name)
    if own.bit_count() == len(releases_of(names.package)) or entries[0].kind in ("method", "property", "constant"):
        return {}
    ends = {min(entries, key=lambda entry: entry.releases), max(entries, key=lambda entry: entry.releases)}
    others = {other for entry in ends for other in names.other_names(entry) if ".compat.v2" not in other}
    others |= {name.replace("tf.", "tf.compat.v1.", 1)} if name.startswith("tf.") and ".keras." not in name else set()
    wider = [other for other in others if names.releases(other) & ~own and ".contrib." not in other]
    wider.sort(key=lambda other: (".compat." in other, len(other), other))
    return {
        other: [release.name for release in releases_in_mask(names.package, names.releases(other))]
        for other in wider[:MAX_OTHER_NAMES]
    }


def _add_successor(answer: History, name: str) -> None:
    first = answer.timelines[0]
    if first.releases[-1:] == first.all_releases[-1:]:
        return
    newest = releases_of(first.package)[-1].bit
    if answer.argument:
        facts = facts_on_argument(name, answer.argument, entry_in(name, newest))
        twins = []
    else:
        facts = _name_facts(name)
        twins = [twin for twin in aliases_in_history(name) if names_for(twin).releases(twin) & newest]
    current = next((twin for twin in twins if ".compat." not in twin), None)
    if facts and not (current and facts[0].old.endswith(".*")):
        answer.advice = plain(facts[0].advice) or None
        answer.successor = None if facts[0].old.endswith(".*") else facts[0].new or None
    else:
        answer.successor = current


def _name_facts(name: str) -> list[Fact]:
    owner, _, last = name.rpartition(".")
    parts = under_tf(name).split(".")
    own = [f"{cls}.{last}" for cls in lineage(owner)] if owner else []
    above = [".".join([*parts[:length], "*"]) for length in range(len(parts), 1, -1)]
    return [fact for old in [*own, *above] for fact in name_facts().get(old, ())]
