"""A text that names a release, or a name that only other releases have. It leads from the index to the history."""

import re
from dataclasses import dataclass

from tfindex.asking.query.names.past_spellings import meanings_of
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.since import where_it_is
from tfindex.common.errors import TfindexError
from tfindex.common.history.names import names_for
from tfindex.common.history.releases import PACKAGE_TITLES, release_in, releases_in_mask
from tfindex.common.porting.facts import under_tf

NUMBER = re.compile(r"\d+\.\d+(e[+-]?\d+|f)f?|\d+\.0\d+", re.IGNORECASE)  # `1.0e-7` and `1.05` name no release.


@dataclass
class InHistory:
    name: str  # As `history` takes it.
    kind: str  # `release`, or `old name`.
    summary: str
    release: str  # The one to install, as `history` takes it: the last that has the name.


def in_history(reader: Reader, typed: str) -> InHistory | None:
    try:
        release = None if NUMBER.fullmatch(typed.strip()) else release_in(typed)
    except TfindexError:
        return None
    if release:
        title = f"{PACKAGE_TITLES[release.package]} {release.name}"
        return InHistory(typed.strip(), "release", f"{title} is a release.", typed.strip())
    name = old_name_meant(reader, typed)
    if name is None:
        return None
    names = names_for(name)
    last = releases_in_mask(names.package, names.releases(name))[-1]
    spelling = last.name if name.startswith("tf.") else f"{names.package} {last.name}"
    return InHistory(name, "old name", f"{name} is in {where_it_is(name)}.", spelling)


def old_name_meant(reader: Reader, typed: str) -> str | None:
    """`tf.contrib.slim.conv2d` for `slim.conv2d`. None if this TensorFlow has a name that ends so."""
    if "." not in typed or not typed.replace(".", "").isidentifier():
        return None
    # Old releases of Keras leak what their modules import, so only a whole name of that package counts.
    meanings = [
        one for one in meanings_of(typed) if one == typed or (one.startswith("tf.") and one.endswith(f".{typed}"))
    ]
    return None if any(reader.has_name(under_tf(one)) for one in meanings) else next(iter(meanings), None)
