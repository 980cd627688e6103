"""What the history says of a name, for the answers that come from an index."""

from tfindex.asking.query.answers import Since
from tfindex.asking.query.reader import Reader
from tfindex.common.cache.places import is_built
from tfindex.common.history.names import OPS, names_for
from tfindex.common.history.releases import (
    KERAS,
    TENSORFLOW,
    release_for,
    releases_in_mask,
    releases_of,
    runs_of,
    with_title,
)

FIRST_OF_KERAS_3 = "2.16"  # From this TensorFlow on, tf.keras is whichever Keras is installed.


def since(reader: Reader, public: str) -> Since | None:
    """None for a name that is as old as the history, or as tf.keras, and for the old names under tf.compat."""
    found = _since(public, TENSORFLOW, reader.version)
    if found and found.release == FIRST_OF_KERAS_3 and public.startswith("tf.keras."):
        return _since(public.removeprefix("tf."), KERAS, reader.meta["keras_version"]) or found
    is_as_old_as_keras = names_for(public).releases(public) == names_for(public).releases("tf.keras")
    return None if public.startswith("tf.compat.") or is_as_old_as_keras else found


def _since(name: str, package: str, version: str | None) -> Since | None:
    release, bits = release_for(package, version), names_for(name).releases(name)
    if release is None or not bits & release.bit:
        return None
    first, _ = runs_of(package, bits & (2 * release.bit - 1))[-1]
    return None if first == releases_of(package)[0].name else Since(package, first)


def where_it_is(name: str) -> str | None:
    """Such as `TensorFlow 0.12 to 1.15`."""
    names = names_for(name)
    having = names.releases(name)
    return with_title(names.package, having) if having else None


def releases_with(name: str) -> str | None:
    """A sentence on where a name is, for one that the installation lacks."""
    where = where_it_is(name)
    return where and f"It exists in {where}."


def old_source_hint(name: str) -> list[str]:
    """For a name that the installation lacks: the commands that show it in the last release which has it."""
    spellings = (name, f"tf.{name}", f"{OPS}.{name}")
    having = (names_for(one).releases(one) for one in spellings if names_for(one).package == TENSORFLOW)
    if not (bits := next(filter(None, having), 0)):
        return []
    release = releases_in_mask(TENSORFLOW, bits)[-1].name
    building = "" if is_built(release) else f"`tfindex build --release {release}`, and then "
    return [f"For its code, run {building}`tfindex source {name} --db {release}`."]
