"""Writes those of the names on standard input that TensorFlow lacks: `python absent_names.py OUT.json`."""

import functools
import json
import sys

import tensorflow as tf

ABSENT = object()


@functools.lru_cache(maxsize=None)
def look_up(name):
    owner, _, attribute = name.rpartition(".")
    if not owner:
        return tf
    try:
        holder = look_up(owner)
        # A descriptor may refuse to be read from its class, so look in the classes' own dictionaries first.
        found = [vars(cls)[attribute] for cls in getattr(holder, "__mro__", ()) if attribute in vars(cls)]
        return found[0] if found else ABSENT if holder is ABSENT else getattr(holder, attribute)
    except (AttributeError, ImportError):
        return ABSENT


with open(sys.argv[1], "w") as output:
    json.dump([name for name in sys.stdin.read().split() if look_up(name) is ABSENT], output)
