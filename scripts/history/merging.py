"""Merges releases into a package's history, and writes it in the format of tfindex/common/history/names.py."""

import os
from collections import defaultdict
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby

from naming import Line

from tfindex.common.history.names import NameHistory, file_of
from tfindex.common.history.releases import spans_of

spans = cache(spans_of)


def merge(package, releases):
    """`releases` has the lines of each release, by name. What was known of those releases is replaced."""
    known, replaced = defaultdict(lambda: defaultdict(int)), sum(release.bit for release in releases)
    if os.path.exists(file_of(package)):
        history = NameHistory(package)
        for entry in history.every_entry(~replaced):
            known[entry.name][Line(entry.kind, entry.parameters, entry.like, entry.deprecated)] |= entry.releases
        del history  # Windows does not let a mapped file be written.
    for release, lines in releases.items():
        for name, line in lines.items():
            known[name][line] |= release.bit
    with open(file_of(package), "w", encoding="ascii", newline="\n") as file:
        file.write("\n")
        for heading, names in groupby(sorted(known, key=lambda name: (heading_of(name), name)), key=heading_of):
            file.write(heading)
            file.writelines(line for name in names for line in lines_of(package, name, known[name]))


def heading_of(name):
    return f"[{name.rpartition('.')[0]}]\n"


def lines_of(package, name, meanings):
    by_kind = defaultdict(list)
    for line, bits in sorted(meanings.items(), key=lambda pair: pair[1] & -pair[1]):
        words = [*line.parameters.split(), *["<" + line.like] * bool(line.like), *"!" * line.deprecated]
        by_kind[line.kind].append((words, bits))
    for kind, versions in by_kind.items():
        every = sum(bits for _, bits in versions)
        words = (word if bits == every else f"{word}@{spans(package, bits)}" for word, bits in interleaved(versions))
        yield " ".join([name.rpartition(".")[2], spans(package, every), kind, *words]) + "\n"


def interleaved(versions):
    """One list of words with their releases, of which each release's own list is a part, in its own order."""
    merged = []
    for words, bits in versions:
        steps = SequenceMatcher(None, [word for word, _ in merged], words, autojunk=False).get_opcodes()
        before, merged = merged, []
        for change, start, end, own_start, own_end in steps:
            if change == "equal":
                merged += [(word, held | bits) for word, held in before[start:end]]
            else:
                merged += before[start:end] + [(word, bits) for word in words[own_start:own_end]]
    return merged
