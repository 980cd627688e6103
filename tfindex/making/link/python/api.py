"""Walks `tf` as `dir()` would, and gives every public name its definition and its preference."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.common.history.names import NameRecord, names_for
from tfindex.common.history.releases import TENSORFLOW, numbers_of, release_named
from tfindex.common.history.twins import entry_in
from tfindex.common.rows import ApiNameRow, OtherNameRow
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.spelling import called_name
from tfindex.making.link.python.program import CALLABLE_KINDS, PythonFile, PythonProgram, ResolvedObject

# The modules that make up the API, as opposed to implementation modules that it happens to import.
API_MODULE = re.compile(r"(^|\.)(_api|api\._v[12])\.|^keras(?!\.src)|^tensorflow\.keras\b|^tensorboard\.summary\._tf")
CONTRIB_MODULE = re.compile(r"tensorflow\.contrib(?!.*\.python)")
REPEATED_COMPAT = re.compile(r"\.compat\.v\d\.compat\.v\d")
UNDERSCORED_NAMES = ("__operators__", "__version__")
KERAS_3_MARK = "keras._tf_keras.keras"
MENTION = re.compile(r"\b(?:tf|keras)\.[\w.]*\w")
MAX_NESTING = 8
# What makes a name less likely to be the one a person means, or should use.
PENALTIES = (
    (re.compile(r"\.compat\.v2\b"), 60),
    (re.compile(r"\.compat\.v1\b|^tf\.contrib\b"), 30),
    (re.compile(r"\.raw_ops\.|\.experimental\.numpy\.|\.keras\.backend\.|\.__operators__\.|\.legacy\."), 20),
    (re.compile(r"\.experimental[._]|\.keras\.(ops|random|tree)\."), 10),
    (re.compile(r"^tf(\.compat\.v\d)?\.(losses|metrics|optimizers|initializers)\b"), 4),
    (re.compile(r"\.keras\."), 2),
)
DEPRECATED, MEMBER, INHERITED, NOT_THE_FIRST_EXPORT = 8, 6, 8, 1
DECLARED_DEPRECATED = re.compile(r"\W*(?:DEPRECATED|Deprecated\b|THIS \w+ IS DEPRECATED)\W*([^\n]*)")


class PublicName(NamedTuple):
    name: str
    kind: str
    thing: ResolvedObject | None  # None for what is generated or compiled, such as a protobuf class.
    preference: int
    path: str | None = None  # Where such a thing comes from.
    deprecation: str | None = None  # Empty when deprecated with no advice.


def public_names(program: PythonProgram, version: str) -> tuple[list[PublicName], list[OtherNameRow]]:
    """The names under `tf`, and the other names that exist: those of `keras`, and those that lead to nothing known."""
    release = release_named(TENSORFLOW, version)
    walk = _ApiWalker(program, old_release=release.bit if release and numbers_of(version) < (2,) else 0)
    names = walk.module("tf", "tensorflow") if "tensorflow" in program.modules else walk.exports()
    public = {name.name: name for name in names}
    others: dict[str, str | None] = {}
    if KERAS_3_MARK in program.modules:
        by_thing = {name.thing: name.name for name in public.values() if name.name.startswith("tf.keras")}
        for name in _ApiWalker(program, with_members=False, unlisted=walk.unlisted).module("keras", "keras"):
            twin = public.get("tf." + name.name)
            if twin and (twin.thing == name.thing or name.kind == "module"):
                others[name.name] = twin.name
            else:
                others[name.name] = by_thing.get(name.thing) if name.thing else None
    others |= dict.fromkeys(walk.unlisted)
    return list(public.values()), [OtherNameRow(*pair) for pair in sorted(others.items())]


class _ApiWalker:
    """In TensorFlow 1, ordinary modules make up much of the API, and hide their other names as they are imported.

    For such an `old_release`, the history tells which are public.
    """

    def __init__(
        self, program: PythonProgram, with_members: bool = True, unlisted: list[str] | None = None, old_release: int = 0
    ) -> None:
        self.program = program
        self.old_release = old_release
        self.with_members = with_members
        self.unlisted = [] if unlisted is None else unlisted
        self._members: dict[int, list[PublicName]] = {}
        self._imported_submodules: dict[str, set[str]] = defaultdict(set)
        for file in filter(lambda file: CONTRIB_MODULE.match(file.module), program.files):
            for imported in program.imports_of(file):
                parts = [*program.imported(imported, file.first_id).split("."), imported.member]
                for length in range(1, len(parts)):
                    self._imported_submodules[".".join(parts[:length])].add(parts[length])

    def module(self, prefix: str, module: str) -> Iterator[PublicName]:
        program = self.program
        file = program.modules[module]
        yield PublicName(prefix, "module", ResolvedObject(file.first_id), _penalties(prefix + "."))
        is_listed = "." not in prefix or _is_namespace(prefix, module)
        for attribute in sorted(self._in_the_history(prefix) | (self._attributes(file) if is_listed else set())):
            name, value = f"{prefix}.{attribute}", program.attribute(module, attribute)
            if name == "tf.contrib" and "tensorflow.contrib" in program.modules:  # Each release hides it its own way.
                value = "tensorflow.contrib"
            if isinstance(value, ResolvedObject):
                yield from self._thing(name, value)
            elif value is None and (opaque := list(self._opaque(name, file, attribute))):
                yield from opaque
            elif value and value in program.modules and (_is_namespace(name, value) or self._was_a_module(name)):
                yield from self.module(name, value)
            else:
                self.unlisted.append(name)

    def _entry(self, name: str) -> NameRecord | None:
        return entry_in(name, self.old_release) if self.old_release else None

    def _was_a_module(self, name: str) -> bool:
        entry = self._entry(name)
        return bool(entry and entry.kind == "module") and name.count(".") < MAX_NESTING and name.count("compat") < 2

    def _in_the_history(self, prefix: str) -> set[str]:
        members = names_for(prefix).member_names(entry) if (entry := self._entry(prefix)) else ()
        return {member for member in members if self._entry(f"{prefix}.{member}")}

    def exports(self) -> Iterator[PublicName]:
        """A source tree has no generated API modules, only the decorators from which they are made."""
        for symbol_id, definition in self.program.definitions.items():
            for export in definition.exports:
                yield from self._thing(f"tf.{export}", ResolvedObject(symbol_id))
            for export in definition.v1_exports:
                yield from self._thing(f"tf.compat.v1.{export}", ResolvedObject(symbol_id))

    def _attributes(self, file: PythonFile) -> set[str]:
        names = {*self.program.patches.get(file.module, ()), *self._bound_names(file, set())}
        if CONTRIB_MODULE.match(file.module):  # Importing a submodule makes it an attribute of its package.
            names |= self._imported_submodules[file.module]
        statements = self.program.bindings[file.first_id].get("", ())
        steps = self.program.definitions[file.first_id].steps
        if any(called_name(steps, statement.value) == "remove_undocumented" for statement in statements):
            documented = set(re.findall(r"@@(\w+)", file.facts.definitions[0].doc or ""))
            names &= documented.union(*file.facts.listed_names.values())
        return {name for name in names if name.isidentifier() and (name[0] != "_" or name in UNDERSCORED_NAMES)}

    def _bound_names(self, file: PythonFile, seen: set[str]) -> Iterator[str]:
        seen.add(file.path)
        yield from self.program.bindings[file.first_id]
        for starred in self.program.starred_files(file.first_id):
            if starred.path not in seen:
                yield from starred.facts.listed_names.get("__all__") or self._bound_names(starred, seen)

    def _opaque(self, name: str, file: PythonFile, attribute: str) -> Iterator[PublicName]:
        for binding in self.program.bindings[file.first_id].get(attribute, ())[-1:]:
            step = self.program.step(file.first_id, binding.value)
            if step.kind == kinds.IMPORT and step.text.startswith(("tensorflow.", "keras.")):
                source = self.program.modules.get(self.program.imported(step, file.first_id))
                if source is None or source.module.endswith("_pb2") or API_MODULE.search(file.module):
                    # Any other module only passes on what is compiled or generated.
                    home = source.path if source and source.module.endswith("_pb2") else None
                    yield PublicName(name, _kind_by_spelling(attribute), None, _penalties(name), home)

    def _thing(self, name: str, thing: ResolvedObject) -> Iterator[PublicName]:
        definition = self.program.definitions[thing.id]
        kind = self.program.kind(thing) or "constant"
        export = re.sub(r"^tf\.(compat\.v\d\.)?", "", name)
        deprecation = self._deprecation(thing.id)
        if deprecation is None and export in definition.deprecated_exports:
            deprecation = ""
        members = (
            self._class_members(thing.id) if definition.kind == "class" and not thing.kind and self.with_members else []
        )
        if deprecation is None:
            deprecation = next((member.deprecation for member in members if member.name == "__init__"), None)
        exports = definition.exports or definition.v1_exports
        preference = _penalties(name)
        if deprecation is not None:
            preference += DEPRECATED
        if not exports or exports[0] != export:
            preference += NOT_THE_FIRST_EXPORT
        yield PublicName(name, "function" if kind == "method" else kind, thing, preference, None, deprecation)
        for member, member_kind, method, own_preference, _, own_deprecation in members:
            yield PublicName(
                f"{name}.{member}", member_kind, method, preference + own_preference, None, own_deprecation
            )

    def _deprecation(self, symbol_id: int) -> str | None:
        """From a decorator, or from a docstring that begins by saying so."""
        definition = self.program.definitions[symbol_id]
        return _notice_in(definition.doc) if definition.deprecation is None else definition.deprecation

    def _class_members(self, class_id: int) -> list[PublicName]:
        if class_id not in self._members:
            program, ancestry = self.program, self.program.mro_of(class_id)
            owners = {
                name: c for c in reversed(ancestry) for name in [*program.bindings[c], *program.patches.get(c, ())]
            }
            self._members[class_id] = members = []
            for name, owner in sorted(owners.items()):
                if name.isidentifier() and (name[0] != "_" or name.endswith("__")):
                    thing = program.member([owner], name)
                    if isinstance(thing, ResolvedObject) and (kind := program.kind(thing)) in CALLABLE_KINDS:
                        preference = MEMBER if owner == class_id else MEMBER + INHERITED
                        deprecation = self._deprecation(thing.id)
                        kind = "property" if kind == "property" else "method"
                        members.append(PublicName(name, kind, thing, preference, None, deprecation))
        return self._members[class_id]


def _notice_in(docstring: str | None) -> str | None:
    if (said := DECLARED_DEPRECATED.match(docstring or "")) is None:
        return None
    return said[1] if re.search(r"(?i)\b(use|see|instead|replaced|favor)\b", said[1]) else ""


def _is_namespace(name: str, module: str) -> bool:
    is_api = API_MODULE.search(module) or (CONTRIB_MODULE.match(module) and name.startswith("tf.contrib"))
    return bool(is_api) and name.count(".") < MAX_NESTING and not REPEATED_COMPAT.search(name)


def _kind_by_spelling(name: str) -> str:
    if name.isupper():
        return "constant"
    return "class" if name[0].isupper() else "function"


def _penalties(name: str) -> int:
    return sum(penalty for pattern, penalty in PENALTIES if pattern.search(name))


class ApiObject(NamedTuple):
    """One thing that people can call, with all its names, the preferred one first."""

    id: int
    names: list[PublicName]


def group_entries(names: list[PublicName]) -> list[ApiObject]:
    """A definition is one entry, unless a factory made several things from it."""
    groups: dict[object, list[PublicName]] = defaultdict(list)
    for name in sorted(names, key=lambda name: (name.preference, len(name.name), name.name)):
        last = name.name.rpartition(".")[2]
        opaque = (name.path, last) if name.path else re.sub(r"\.compat\.v\d", "", name.name)
        groups[(name.thing.id, name.thing.bound) if name.thing else opaque].append(name)
    return [
        ApiObject(thing.id if (thing := group[0].thing) and not thing.bound else -position, group)
        for position, group in enumerate(groups.values(), 1)
    ]


def with_runtime_deprecations(entries: list[ApiObject], docstrings: dict[str, str]) -> list[ApiObject]:
    """Adds deprecation notices to properties, from their run-time docstrings.

    A property made by a factory has no docstring in the source.
    """
    properties = (one for entry in entries for one in entry.names if one.kind == "property")
    made = (one for one in properties if one.deprecation is None and one.name in docstrings)
    notices = {one.thing: _notice_in(docstrings[one.name]) for one in made if one.thing}
    return [
        ApiObject(
            entry.id,
            [one._replace(deprecation=notices[one.thing]) if one.thing in notices else one for one in entry.names],
        )
        for entry in entries
    ]


def api_name_rows(program: PythonProgram, entries: list[ApiObject], compiled: dict[int, int]) -> Iterator[ApiNameRow]:
    docs = (d.doc for d in program.definitions.values() if d.doc and d.kind != "module")
    mentions = Counter(name for doc in docs for name in set(MENTION.findall(doc)))
    for entry_id, names in entries:
        mentioned = sum(mentions[one.name] + mentions[one.name.removeprefix("tf.")] for one in names[:8])
        thing = names[0].thing
        written = thing if thing and program.definitions[thing.id].line else None
        refusal = _always_raised_error(program, written) if written and names[0].kind in ("class", "function") else None
        for position, public in enumerate(names):
            yield ApiNameRow(
                name=public.name,
                kind=public.kind,
                symbol_id=written.id if written else (thing and compiled.get(thing.id)) or None,
                path=program.file_of[written.id].path if written else names[0].path,
                line=program.definitions[written.id].line if written else None,
                deprecated=public.deprecation is not None,
                deprecation=public.deprecation or None,
                canonical=not position,
                entry=entry_id,
                preference=public.preference,
                tail=public.name.rpartition(".")[2].lower(),
                unusable=refusal,
                mentions=mentioned,
            )


def _always_raised_error(program: PythonProgram, thing: ResolvedObject) -> str | None:
    """What a function or a constructor raises, if that is all that it does. An abstract one is not meant for use."""
    is_class = program.definitions[thing.id].kind == "class"
    function = program.member(program.mro_of(thing.id), "__init__") if is_class else thing
    if not isinstance(function, ResolvedObject):
        return None
    steps = program.definitions[function.id].steps
    raises = any(step.kind == kinds.RAISE and not step.branch and step.text != "NotImplementedError" for step in steps)
    if not raises or any(step.kind in (kinds.RETURN, kinds.WHEN) for step in steps):
        return None
    file = program.file_of[function.id]
    check = next((check for check in file.facts.checks if file.first_id + check.owner == function.id), None)
    return f"{check.error}: {' '.join('...'.join(check.template[::2]).split())}" if check else None
