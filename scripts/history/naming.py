"""Turns what the probe saw of one release into lines of the history, in which each thing is stated once."""

import heapq
import re
from typing import NamedTuple

from tfindex.common.history.names import OPS

# What makes a name a poorer main name of its definition.
PENALTIES = (
    (re.compile(r"\.compat\.v2\b"), 40),
    (re.compile(r"\.compat\.v1\b"), 20),
    (re.compile(r"\.(contrib|examples)\b"), 30),
    (re.compile(r"\.(K|keras\.K|legacy|experimental|raw_ops)\b"), 3),
)
STAND_INS = ("LegacyOptimizerWarning",)  # They only raise, in the place of what is gone.
KERAS_OUTSIDE_KERAS = 5  # TensorFlow 2 has `tf.losses` for `tf.keras.losses`.


class Line(NamedTuple):
    kind: str
    parameters: str = ""
    like: str = ""
    deprecated: bool = False


def parameter_names(thing):
    return {one.partition("=")[0] for one in thing.get("parameters") or () if one[0] != "*"}


def keywords(thing):
    return parameter_names(thing) | set(thing.get("hidden", ()))


class Naming:
    def __init__(self, snapshot):
        self.snapshot = snapshot
        self.things = snapshot["objects"]
        for thing in self.things:
            children = thing.get("children", {})
            for name in [name for name, child in children.items() if self.things[child].get("name") in STAND_INS]:
                del children[name]
        self.root = "tf" if snapshot["package"] == "tensorflow" else snapshot["package"]
        self.main_names = self._main_names()
        self.numbers = {name: number for number, name in self.main_names.items()}

    def _rank(self, name, number):
        thing = self.things[number]
        penalty = sum(cost for pattern, cost in PENALTIES if pattern.search(name))
        penalty += KERAS_OUTSIDE_KERAS * ("keras" in thing.get("module", "") and "keras" not in name)
        is_other_word = thing.get("name", "") != name.rpartition(".")[2] and thing["kind"] != "module"
        return penalty, self._is_deprecated(name, thing), is_other_word, name.count("."), len(name), name

    @staticmethod
    def _is_deprecated(name, thing):
        export = re.sub(r"^tf\.(compat\.v\d\.)?", "", name)
        return thing.get("deprecated", False) or export in thing.get("deprecated_names", ())

    def _main_names(self):
        names, queue = {}, [((), self.root, self.snapshot["root"])]
        while queue:
            _, name, number = heapq.heappop(queue)
            if number not in names and self.things[number]["kind"] != "constant":
                names[number] = name
                for attribute, child in self.things[number].get("children", {}).items():
                    heapq.heappush(queue, (self._rank(f"{name}.{attribute}", child), f"{name}.{attribute}", child))
        return names

    def lines(self):
        found = dict(self._module(self.snapshot["root"], None))
        if self.snapshot["ops"]:
            found[OPS] = Line("module")
            found |= {f"{OPS}.{name}": self._plain(op, op["deprecated"]) for name, op in self.snapshot["ops"].items()}
        for name in self.snapshot["inner"]:
            if name.startswith("tf.contrib.") and "tf.contrib" not in found:  # 2.0 left a stray folder behind.
                continue
            parts = name.split(".")
            for module in (".".join(parts[:length]) for length in range(2, len(parts) + 1)):
                found.setdefault(module, Line("inner"))
        return found

    def _module(self, number, base):
        """`base` is the module that it is like: `tf.math` for `tf.compat.v1.math`."""
        name, children = self.main_names[number], self.things[number]["children"]
        if re.fullmatch(r"tf\.compat\.v\d", name):
            base = self.snapshot["root"]
        inherited = self.things[base]["children"] if base is not None else {}
        if len(inherited.keys() - children.keys()) > len(inherited.keys() & children.keys()):
            base, inherited = None, {}
        yield name, Line("module", like=self.main_names.get(base, ""))
        yield from ((f"{name}.{gone}", Line("absent")) for gone in inherited.keys() - children.keys())
        for attribute, child in children.items():
            full, thing, theirs = f"{name}.{attribute}", self.things[child], inherited.get(attribute)
            deprecated = self._is_deprecated(full, thing)
            if theirs == child and self.main_names.get(child) != full:
                continue
            if thing["kind"] == "constant":
                yield full, Line("constant")
            elif self.main_names[child] != full:
                yield full, Line("alias", like=self.main_names[child], deprecated=deprecated)
            elif thing["kind"] == "module":
                is_module = theirs not in (None, child) and self.things[theirs]["kind"] == "module"
                yield from self._module(child, theirs if is_module else None)
            elif thing["kind"] == "class":
                yield from self._class(full, thing, deprecated)
            else:
                yield full, self._plain(thing, deprecated)

    def _class(self, name, thing, deprecated):
        base = next((number for number in thing["bases"] if number in self.main_names), None)
        above = {"members": {}} if base is None else self.things[base]
        hidden = set(thing["hidden"])
        if hidden & keywords(above) and keywords(above) <= keywords(thing):
            hidden = hidden - keywords(above) | {""}
        yield name, self._plain(thing | {"hidden": hidden}, deprecated)._replace(like=self.main_names.get(base, ""))
        for member, number in thing["members"].items():
            line = self._member(number)
            if member not in above["members"] or self._member(above["members"][member]) != line:
                yield f"{name}.{member}", line

    def _member(self, number):
        return self._plain(self.things[number], self.things[number].get("deprecated"))

    @staticmethod
    def _plain(thing, deprecated):
        listed = thing.get("parameters", [])
        words = (
            ["*args", "**kwargs"]
            if listed is None
            else [one.replace(" ", r"\x20").replace("@", r"\x40") for one in listed]
        )
        words += sorted("+" + one for one in set(thing.get("hidden", ())) - parameter_names(thing))
        return Line(thing["kind"], " ".join(words), deprecated=bool(deprecated))
