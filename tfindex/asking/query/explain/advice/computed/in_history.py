"""What the history of releases says of a name that a program lacked."""

from tfindex.asking.query.explain.advice.case import ErrorAdvice
from tfindex.asking.query.explain.origin import Origin
from tfindex.asking.query.since import where_it_is
from tfindex.common.history import installing
from tfindex.common.history.names import names_for
from tfindex.common.history.releases import (
    PACKAGE_TITLES,
    TENSORFLOW,
    every_release,
    last_of,
    releases_in_mask,
    releases_of,
    with_title,
)
from tfindex.common.history.twins import aliases_in_history

INSTALL_ONLY_TENSORFLOW = "Install only tensorflow in a new environment, and import Keras as tensorflow.keras."
PASS_BY_KEYWORD = (
    "If the code was written for another version, pass the arguments by keyword, because their order may differ."
)


def to_run_unchanged(name: str) -> str | None:
    """For a name that the newest release lacks."""
    names = names_for(name)
    having = names.releases(name)
    if not having or having.bit_length() == len(releases_of(names.package)):
        return None
    last = releases_in_mask(names.package, last_of(having))[0]
    python, line = installing.tensorflows_for(last)[-1].python, installing.pip_line(installing.requirements_of(last))
    return f"install {PACKAGE_TITLES[names.package]} {last.name} on Python {python}: {line}"


def in_another_release(name: str, origin: Origin) -> ErrorAdvice | None:
    """For a name that came after the program's TensorFlow, or was away in it."""
    names = names_for(name)
    if not (having := names.releases(name)):
        return None
    title, problem = PACKAGE_TITLES[names.package], f"{name} is in {where_it_is(name)}."
    lacking = (origin.releases if names.package == TENSORFLOW else every_release(names.package)) & ~having
    first = having & -having
    if name.startswith("keras.") and _has_a_gap(having):
        in_tensorflow = names_for(f"tf.{name}").releases(f"tf.{name}")
        cure = (
            "Install the Keras version that the code was written for. Run `tfindex check` on the script to see which "
            "one."
        )
        if in_tensorflow and not _has_a_gap(in_tensorflow):
            cure = f"Import it from tensorflow.{name.rpartition('.')[0]}, or upgrade Keras."
        return ErrorAdvice("name-was-away", f"{problem} So the program used a version between those.", cure)
    if not (older := lacking & (first - 1)):
        return None
    twins = (one for one in aliases_in_history(name, first) if names.releases(one) & older and ".compat." not in one)
    other = next((f" Or use {one}, which is in {where_it_is(one)}." for one in twins), "")
    cure = f"Upgrade {title} to {releases_in_mask(names.package, first)[0].name} or later.{other}"
    is_shown = names.package == TENSORFLOW and not origin.releases & having and lacking < first
    if not is_shown and name.count(".") == 1:
        cure += (
            f" If your version is already that new, look for your own file or folder named {title.lower()}, and "
            "rename it. If there is none, the installation is damaged: install it again in a new environment."
        )
    doubt = None if is_shown else "Your error text does not show the version."
    return ErrorAdvice("name-is-newer", f"{problem} So the program used an older version.", cure, doubt=doubt)


def came_later(name: str, origin: Origin) -> bool:
    """Of the releases that can have made the paste, those that lack the name are all older than it."""
    names = names_for(name)
    having = names.releases(name)
    lacking = origin.releases & ~having
    return names.package == TENSORFLOW and 0 < lacking < having & -having


def _has_a_gap(releases: int) -> bool:
    return "0" in f"{releases:b}".strip("0")


def releases_taking(name: str, keyword: str) -> str | None:
    names = names_for(name)
    taking = sum(names.keywords(entry).get(keyword, 0) for entry in names.meanings(name))
    return f"{name} accepts {keyword} in {with_title(names.package, taking)}." if taking else None
