"""One parsed script."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from tfindex.asking.check.code.scripts import TEXT_NAME, Script, is_python
from tfindex.making.extract.facts import COLUMN_BITS, line_and_column
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE, PythonStep
from tfindex.making.extract.python.layout import Layout
from tfindex.making.extract.python.module import extract_python

PYTHON_2 = re.compile(r"""(?m)^[ \t]*+(?:print[ \t]++[\w"'>]|except [\w.]+ *, *\w+ *:)""")
IGNORE = re.compile(r"#\s*tfindex:\s*ignore\b(?:\[([^\]]*)\])?")
EVERY_RULE = "*"
MAX_PARTS = 200  # Of one expression, with what its variables hold.


class StepRef(NamedTuple):
    """A step of a module."""

    scope: int
    position: int


class Module:
    """What is known of a script by itself."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.path = script.path
        self.facts = extract_python(script.code.encode(errors="replace"), is_users=True)
        self.scopes: list[Sequence[PythonStep]] = [definition.steps for definition in self.facts.definitions]
        self.calls: dict[StepRef, StepRef] = {}  # By their callees.
        self.calls_by_name: dict[str, list[StepRef]] = defaultdict(list)
        self.attributes_by_name: dict[str, list[StepRef]] = defaultdict(list)  # Those that are read.
        self.operators: dict[str, list[StepRef]] = defaultdict(list)  # By their signs.
        self.holders: set[StepRef] = set()  # Those whose attribute is taken.
        self.stores: list[StepRef] = []
        self.stars: list[PythonStep] = []
        self.strings: list[StepRef] = []  # Those whose values are known.
        self.defined: dict[int, StepRef] = {}  # The `def` or `class` of each scope.
        self.names: dict[int, list[StepRef]] = defaultdict(list)  # By line.
        for scope, steps in enumerate(self.scopes):
            for position, step in enumerate(steps):
                self._note(StepRef(scope, position), step, steps)

    def _note(self, at: StepRef, step: PythonStep, steps: Sequence[PythonStep]) -> None:
        kind = step.kind
        if kind == kinds.CALL:
            self.calls[StepRef(at.scope, step.operands[0])] = at
            self.calls_by_name[steps[step.operands[0]].name].append(at)
        elif kind == kinds.STORE:
            self.stores.append(at)
        elif kind == kinds.IMPORT and step.member == "*":
            self.stars.append(step)
        elif kind in kinds.REFERRING and step.place:
            self.names[step.place >> COLUMN_BITS].append(at)
        elif kind == kinds.OPERATOR:
            self.operators[step.text].append(at)
        elif kind == kinds.STRING:
            self.strings.append(at)
        elif kind == kinds.DEFINED:
            self.defined[step.definition] = at
        if kind == kinds.ATTRIBUTE:
            self.holders.add(StepRef(at.scope, step.operands[0]))
            self.attributes_by_name[step.text].append(at)

    @property
    def title(self) -> str:
        """For the start of a sentence."""
        return "The code" if self.path == TEXT_NAME else self.path

    def step(self, at: StepRef) -> PythonStep:
        return self.scopes[at.scope][at.position]

    def operand(self, at: StepRef, which: int = 0) -> StepRef:
        return StepRef(at.scope, self.step(at).operands[which])

    def operands(self, at: StepRef) -> list[StepRef]:
        return [StepRef(at.scope, position) for position in self.step(at).operands]

    def source_of(self, at: StepRef) -> StepRef | None:
        """For a variable or a keyword, the step that gave its value, if just one can have."""
        step = self.step(at)
        if at in self.unsure:
            return None
        if step.kind == kinds.OUTER:
            return StepRef(step.definition, step.position)
        if step.kind in (kinds.NAME, kinds.KEYWORD) and step.operands:
            return self.operand(at)
        assigned = self.facts.assigned.get(step.text, ()) if step.kind == kinds.NAME else ()
        return StepRef(MODULE, assigned[0]) if len(assigned) == 1 else None

    @cached_property
    def unsure(self) -> set[StepRef]:
        """The variables that another function, or an earlier turn of a loop, may have set to something else."""
        names = {name for name, values in self.facts.assigned.items() if 0 in values}
        names.update(self.step(at).member for at in self.operators.get("nonlocal", ()))
        found = {at for line in self.names.values() for at in line if self.step(at).text in names} if names else set()
        for scope, end in self.operators.get("loop", ()):
            steps = self.scopes[scope]
            carried = set(steps[end].operands)
            found.update(
                StepRef(scope, one) for one in range(steps[end].position, end) if carried & set(steps[one].operands)
            )
        return {at for at in found if self.step(at).kind == kinds.NAME}

    def rebinds_name(self, name: str, scope: int) -> bool:
        """Whether the code gives that name to something that is no import, there or in a scope around it."""
        while name not in self.facts.bound.get(scope, ()) and scope != MODULE:
            scope = self.facts.definitions[scope].parent
        return name in self.facts.bound.get(scope, ())

    def origin(self, at: StepRef) -> StepRef:
        """Where a value was made, past the variables that it went through."""
        for _ in range(MAX_PARTS):
            if (source := self.source_of(at)) is None:
                break
            at = source
        return at

    def parts_of(self, at: StepRef) -> Iterator[StepRef]:
        """An expression and all that it is computed from, in the order of writing."""
        pending = [at]
        for _ in range(MAX_PARTS):
            if not pending:
                break
            yield (part := self.origin(pending.pop()))
            if self.step(part).kind < kinds.WHEN:
                pending += reversed(self.operands(part))

    def string_as_written(self, at: StepRef) -> str:
        """What stands between its quotes."""
        step = self.step(at)
        string = self.layout.string_at(step.place) if step.kind == kinds.SOME_STRING and step.place else None
        return self.script.code[string.content.start : string.content.end] if string else step.text

    def line_of(self, at: StepRef) -> int:
        return line_and_column(self.step(at).place)[0]

    def place_in_words(self, place: int) -> str:
        cell, line = self.script.cell_and_line(line_and_column(place)[0])
        if self.path == TEXT_NAME:
            return f"line {line}"
        return f"{self.path}:cell {cell}:{line}" if cell else f"{self.path}:{line}"

    def imports_future(self, feature: str) -> bool:
        return any(step.text == "__future__" and step.member == feature for step in self.scopes[MODULE])

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.script.code)

    @cached_property
    def lines(self) -> list[str]:
        return self.script.code.split("\n")

    @cached_property
    def ignored(self) -> dict[int, set[str]]:
        """The rules that comments silence, by line."""
        comments = self.layout.comments() if "tfindex" in self.script.code else {}
        asking = {line: found for line, comment in comments.items() if (found := IGNORE.search(comment))}
        return {line: set((found[1] or EVERY_RULE).replace(",", " ").split()) for line, found in asking.items()}

    @cached_property
    def python_2_line(self) -> int | None:
        """The first with a statement that only Python 2 has."""
        found = PYTHON_2.search(self.script.code)
        return self.script.code.count("\n", 0, found.start()) + 1 if found and not is_python(self.script.code) else None

    @cached_property
    def members(self) -> dict[int, dict[str, int]]:
        """The functions and classes of each scope, by name."""
        found: dict[int, dict[str, int]] = defaultdict(dict)
        for position, definition in enumerate(self.facts.definitions):
            if definition.kind != "attribute":
                found[definition.parent][definition.name] = position
        return found

    @cached_property
    def attributes(self) -> dict[tuple[int, str], list[StepRef]]:
        """The steps that set `self.name`, by class and name."""
        found, definitions = defaultdict(list), self.facts.definitions
        for store in self.facts.stores:
            attribute = definitions[store.attribute]
            found[attribute.parent, attribute.name].append(StepRef(store.method, store.step))
        return found

    @cached_property
    def decorators(self) -> dict[int, list[StepRef]]:
        """By the scope that they decorate."""
        decorated = (self.operands(at) for at in self.operators.get("decorate", ()))
        return {self.step(defined).definition: decorators for defined, *decorators in decorated}

    @property
    def problem(self) -> str | None:
        line = self.script.broken_line or line_and_column(self.facts.first_error)[0]
        if not line:
            return self.facts.problem and "is nested too deeply; only its beginning is checked"
        cell, line = self.script.cell_and_line(line)
        return f"has a syntax error {f'in cell {cell}, line' if cell else 'at line'} {line}; the rest is checked"


module_of = lru_cache(32)(Module)  # An editor asks about one text, and those that it imports, many times.
