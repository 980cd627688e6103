"""Resolves the calls in C++ functions by name, scope and what each file includes.

There is no type inference, so a call is kept only when these leave one function, or its overloads.
"""

import re
from collections import defaultdict

from tfindex.extract.cpp.facts import Call
from tfindex.link.cpp.catalogue import Placed
from tfindex.link.cpp.program import Program, header_of, last_name
from tfindex.store.rows import CallRow

MAX_TARGETS = 6
PARAMETER = re.compile(r"\b([A-Z]\w*)[*&]* [*&]?(\w+)(?=[,)])")


class CallGraph:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.callees: dict[int, list[Placed]] = defaultdict(list)
        self.rows: list[CallRow] = []
        self._definitions: dict[int, list[Placed]] = {}
        for path in program.facts:
            self._link(path)

    def _link(self, path: str) -> None:
        facts, first = self.program.facts[path], self.program.first_ids[path]
        resolved: dict[tuple[str, str, str], list[Placed]] = {}
        functions, types = self.program.functions.by_name, self.program.types.by_name
        for call in (call for call in facts.calls if call.name in functions or call.name in types):
            caller = facts.symbols[call.caller]
            owner = last_name(caller.scope) if caller.kind == "method" else ""
            qualifier = _receiver_type(call, caller.signature or "") or call.qualifier
            key = "" if qualifier else owner, "." if qualifier.startswith(".") else qualifier, call.name
            if key not in resolved:
                targets = self.resolve(path, *key)
                resolved[key] = targets if len(targets) <= MAX_TARGETS else []
            for target in resolved[key]:
                self.callees[first + call.caller].append(target)
                self.rows.append(CallRow(first + call.caller, target.id, call.line))

    def resolve(self, path: str, owner: str, qualifier: str, name: str) -> list[Placed]:
        """`owner` is the caller's class; `qualifier` a class, a namespace, or `.` for an unknown object."""
        if qualifier == ".":
            methods = [f for f in self.program.functions.visible_from(name, path) if f.symbol.kind == "method"]
            return self._bodies(methods) if len({last_name(f.symbol.scope) for f in methods}) == 1 else []
        if qualifier[:1].isupper():
            return self._method(path, qualifier, name)
        if owner and (methods := self._method(path, owner, name)):
            return methods
        functions = [f for f in self.program.functions.visible_from(name, path) if f.symbol.kind == "function"]
        functions = [f for f in functions if last_name(f.symbol.scope) == qualifier] or functions
        if functions:
            return self._bodies([f for f in functions if f.path == path] or functions)
        return self._method(path, name, "operator()") or self._method(path, name, name)

    def _method(self, path: str, class_name: str, name: str) -> list[Placed]:
        """Template arguments are unknown here, so every specialisation's method counts."""
        program = self.program
        classes = program.classes_named(class_name, path)
        found: dict[int, Placed] = {}
        for cls in ([c for c in classes if c.path == path] or classes)[:MAX_TARGETS]:
            for ancestor, _ in program.generic_lineage(cls):
                if methods := program.methods(ancestor).get(name):
                    found |= {method.id: method for method in methods}
                    break
        return list(found.values())

    def _bodies(self, functions: list[Placed]) -> list[Placed]:
        """Goes from declarations to the definitions in files that include them."""
        found = {function.id: function for function in functions if function.symbol.has_body}
        for declared in functions:
            if not declared.symbol.has_body:
                found |= {definition.id: definition for definition in self._definitions_of(declared)}
        return list(found.values()) or functions

    def _definitions_of(self, declared: Placed) -> list[Placed]:
        if declared.id not in self._definitions:
            seeing = self.program.functions.seeing(declared.symbol.name, declared.path)
            scope = last_name(declared.symbol.scope)
            defined = [f for f in seeing if f.symbol.has_body and last_name(f.symbol.scope) == scope]
            twins = [f for f in defined if header_of(f.path) == header_of(declared.path)]
            self._definitions[declared.id] = (twins or defined)[: MAX_TARGETS + 1]
        return self._definitions[declared.id]


def _receiver_type(call: Call, signature: str) -> str | None:
    """The class of `c` in `c->Merge(...)`, when `c` is a parameter."""
    receiver = call.qualifier[1:]
    if not call.qualifier.startswith(".") or not receiver or f" {receiver}" not in signature:
        return None
    return next((kind for kind, name in PARAMETER.findall(signature) if name == receiver), None)
