"""Walks the statements of one scope, and keeps track of which branch each stands in and what each variable holds."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tree_sitter import Node

from tfindex.making.extract.enclosing_ifs import EnclosingIf
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.checks import PythonCheckReader
from tfindex.making.extract.python.declarations import DeclarationCollector
from tfindex.making.extract.python.expressions import Expressions, PythonSource, by_kind_id
from tfindex.making.extract.python.facts import MODULE, NameBinding, PythonStep
from tfindex.making.extract.python.generated import generated_steps
from tfindex.making.extract.python.syntax import line_of, operands, unbracketed

# Tests whose outcome is the same in every installation that tfindex describes. They decide what a module exports.
ALWAYS = re.compile(r"""(\w+\.)*backend\(\) == ["']tensorflow["']$|six\.PY3$""")
NEVER = re.compile(r"""(\w+\.)*(TYPE_CHECKING|PY2)$|(\w+\.)*backend\(\) == |__name__ == ["']__main__""")


SUPPRESS = re.compile(r"(?:contextlib\.)?suppress\(([^)]*)")


class _Arm(NamedTuple):
    """One way through an `if` or a `try`, as it is at its end."""

    test: int
    changed: dict[str, int]  # The variables that it sets.
    entered: int
    left: int  # The branch, which differs from `entered` if a part of the arm returned.
    ended: str  # `return`, `raise`, or `refuse` for NotImplementedError, if it never gets to its end.


class Body(Expressions):
    def __init__(
        self, source: PythonSource, declarations: DeclarationCollector, position: int, outer: "Body | None"
    ) -> None:
        definition = declarations.facts.definitions[position]
        super().__init__(source, position, definition.is_function, outer)
        definition.steps = self.steps
        self.declarations = declarations
        self.checks = PythonCheckReader(declarations.facts, position, declarations.texts)
        self.guard: EnclosingIf[Node] | None = None
        self.ended = ""
        self.declares = True  # False in a branch that gives the module no names.
        self.fallback = False
        self.globals: set[str] = set()

    def block(self, node: Node | None) -> None:
        for child in node.named_children if node else ():
            STATEMENTS.get(child.kind_id, Body.visit)(self, child)

    def on_log_or_env_call(self, call: Node, receiver: Node, method: str) -> None:
        self.checks.on_log_or_env_call(call, receiver, method, self.guard)

    def record_bound_name(self, name: str) -> None:
        self.declarations.facts.bound.setdefault(self.position, set()).add(name)

    def assign(self, name: str, value: int) -> None:
        if self.source.is_users and self.steps[value].kind != kinds.IMPORT:
            self.record_bound_name(name)
        if name not in self.globals:
            self.set_variable(name, value)
        if self.position == MODULE or name in self.globals:
            self.declarations.facts.assigned.setdefault(name, []).append(value if self.position == MODULE else 0)

    def store(self, name: Node, holder: int, value: int) -> int:
        step = super().store(name, holder, value)
        if self.steps[holder].is_self:
            self.declarations.attribute(name, self.position, step)
        return step

    def _expression(self, node: Node) -> None:
        for child in node.named_children:
            if (kind := child.type) in ("assignment", "augmented_assignment"):
                value = self._assignment(child)
            else:
                is_prose = kind == "string" and not (self.source.is_users and self.source.text(child)[0] in "fF")
                value = 0 if is_prose else self.visit(child)
            if not self.is_function and self.declares:
                self.declarations.statement(child, self.position, value, self.fallback)

    def _assignment(self, node: Node) -> int:
        target, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        is_augmented = node.type == "augmented_assignment"
        before = self.visit(target) if is_augmented else 0
        value = self._assignment(right) if right and right.type == "assignment" else self.visit(right)
        if is_augmented and (sign := node.child_by_field_name("operator")):
            value = self.add(kinds.OPERATOR, sign.type.removesuffix("="), (before, value), node)
        elif annotation := node.child_by_field_name("type"):
            value = self.add(kinds.OPERATOR, ":", (value, self.annotation(annotation, self.is_function)))
        self.bind(target, value)
        if right and target and target.type == "identifier":
            self.checks.assigned(self.source.text(target), right, is_augmented, self.guard)
        return value

    def _return(self, node: Node) -> None:
        values = operands(node)
        value = self.visit(values[0]) if values else self.constant(kinds.LITERAL, "None")
        self.add(kinds.RETURN, "", (value,))
        self.ended = "return"
        if values and self.is_function:
            self.declarations.returned(values[0], self.position, value)

    def _raise(self, node: Node) -> None:
        outer, raised = self.branch, operands(node)
        self.branch = self.add(kinds.HANDLING, "", (outer,))  # What builds the message is no part of the usual work.
        for part in raised:
            self.visit(part)
        self.branch = outer
        call = unbracketed(raised[0]) if raised else None
        if call and call.type == "call":
            self.checks.raised(node, call, self.guard)
            call = call.child_by_field_name("function")
        error = self.source.text(call)[-40:].rpartition(".")[2] if call else ""
        self.add(kinds.RAISE, error, (), node)
        self.ended = "refuse" if error == "NotImplementedError" else "raise"

    def _leave_loop(self, _: Node) -> None:
        self.ended = "return"

    def _if(self, node: Node) -> None:
        start = rest = self.branch
        guard, declares, fallback, passed = self.guard, self.declares, self.fallback, None
        arms, still_declares = list[_Arm](), declares
        clauses = [node, *node.children_by_field_name("alternative")]
        for clause in clauses:
            self.branch, self.guard = rest, guard
            if (condition := clause.child_by_field_name("condition")) is None:
                self.guard, self.declares = EnclosingIf(None, passed, guard), still_declares
                arms.append(self._arm(0, rest, clause.child_by_field_name("body")))
                break
            test = self.visit(condition)
            written = "" if self.is_function else self.source.text(condition)
            self.guard = passed = EnclosingIf(condition, passed, guard)
            self.declares = still_declares and bool(ALWAYS.match(written) or not NEVER.match(written))
            arm = self._arm(test, self.add(kinds.WHEN, "", (rest, test)), clause.child_by_field_name("consequence"))
            arms.append(arm)
            self.fallback |= self.declares
            still_declares = still_declares and not ALWAYS.match(written)
            rest = self.add(
                kinds.UNLESS, arm.ended if clause is clauses[-1] or arm.ended == "raise" else "else", (rest, test)
            )
        else:
            arms.append(_Arm(0, {}, rest, rest, ""))
        self.guard, self.declares, self.fallback = guard, declares, fallback
        self._merge_branches(start, arms)

    def _arm(self, test: int, branch: int, block: Node | None, after: _Arm | None = None) -> _Arm:
        outer = self.open_variables()
        for name, value in after.changed.items() if after else ():
            self.set_variable(name, value)
        self.branch, self.ended = branch, ""
        self.block(block)
        return _Arm(test, self.close_variables(outer), branch, self.branch, self.ended)

    def _merge_branches(self, start: int, arms: list[_Arm]) -> None:
        """Merges the variables of the branches of an `if` or `try` where they rejoin.

        The last of `arms` is the `else`.
        """
        live = [arm for arm in arms if not arm.ended]
        self.branch = start
        if live:
            self.ended = ""
        else:
            self.ended = "raise" if all(arm.ended == "raise" for arm in arms) else "return"
        merged = dict((live or arms)[-1].changed)
        for arm in reversed(live[:-1]):
            for name in arm.changed | merged:
                before = self.variables.get(name)
                value, other = arm.changed.get(name, before), merged.get(name, before)
                if value is not None:
                    is_one = other is None or other == value
                    merged[name] = value if is_one else self.add(kinds.CHOICE, "", (arm.test, value, other or 0))
        for name, value in merged.items():
            self.set_variable(name, value)
        if live and (len(live) < len(arms) or any(arm.left != arm.entered for arm in live)):
            self.branch = (
                live[0].left if len(live) == 1 else self.add(kinds.EITHER, "", tuple(arm.left for arm in live))
            )

    def _loop(self, node: Node) -> None:
        start, guard, declares = self.branch, self.guard, self.declares
        if right := node.child_by_field_name("right"):
            self.bind(node.child_by_field_name("left"), self.add(kinds.ELEMENT, "", (self.visit(right),)))
        else:
            self.visit(node.child_by_field_name("condition"))
        skipped = _Arm(0, {}, start, start, "")
        self.guard, self.declares = guard and EnclosingIf(None, None, guard), False
        first = len(self.steps)
        ran = self._arm(0, start, node.child_by_field_name("body"))
        if self.source.is_users and (
            carried := tuple(self.variables[one] for one in ran.changed if one in self.variables)
        ):
            self.append(PythonStep(kinds.OPERATOR, "loop", carried, position=first))
        self._merge_branches(start, [ran._replace(left=start, ended=""), skipped])
        self.block(node.child_by_field_name("alternative"))
        self.branch, self.guard, self.declares, self.ended = start, guard, declares, ""

    def _try(self, node: Node) -> None:
        start, guard, fallback = self.branch, self.guard, self.fallback
        clauses = node.named_children
        handlers = [clause for clause in clauses if clause.type.startswith("except")]
        caught = " ".join(
            self.source.text(part) if (part := operands(h)[0]).type != "block" else "Exception"
            for h in handlers
            if operands(h)
        )
        tried = self._arm(0, self.add(kinds.TRYING, caught[:200], (start,)), node.child_by_field_name("body"))
        if tried.left == tried.entered:
            tried = tried._replace(entered=start, left=start)
        for clause in (clause for clause in clauses if clause.type == "else_clause" and not tried.ended):
            tried = self._arm(0, start, clause, after=tried)
        arms = []
        for handler in handlers:
            self.guard, self.fallback = EnclosingIf(None, None, guard), True
            self.branch = branch = self.add(kinds.HANDLING, caught[:200] or "Exception", (start,))
            arms.append(self._arm(branch, branch, handler))
        self.guard, self.fallback = guard, fallback
        self._merge_branches(start, [*arms, tried])
        ended, after = self.ended, self.branch
        self.branch = start
        self.block(next((clause for clause in clauses if clause.type == "finally_clause"), None))
        self.ended, self.branch = ended, after if tried.ended else start

    def _with(self, node: Node) -> None:
        """`with suppress(A):` is a `try`."""
        start, clause = self.branch, node.named_child(0)
        if clause and (suppressed := SUPPRESS.match(self.source.text(clause))):
            self.branch = self.add(kinds.TRYING, suppressed[1][:200], (start,))
            self.block(node)
            self.branch, self.ended = start, ""
        elif clause and self.source.is_users:
            self._with_as_a_branch(node)
        else:
            self.block(node)

    def _with_as_a_branch(self, node: Node) -> None:
        start, entered = self.branch, []
        clauses = (child for child in node.named_children if child.type == "with_clause")
        for item in (item for clause in clauses for item in operands(clause)):
            value = item.child_by_field_name("value")
            entered.append(self._as(value) if value and value.type == "as_pattern" else self.visit(value))
        self.branch = self.add(kinds.INSIDE, "", (start, *entered))
        self.block(node.child_by_field_name("body"))
        self.branch = start

    def _as(self, node: Node) -> int:
        """`with a as b`, `except A as b`."""
        first, *rest = operands(node) or [node]
        value = self.visit(first) if first is not node else 0
        for target in rest:
            self.bind(target, self.add(kinds.ENTERED, "", (value,)))
        return value

    def _case(self, node: Node) -> None:
        start, skipped = self.branch, _Arm(0, {}, self.branch, self.branch, "")
        arm = self._arm(0, self.add(kinds.WHEN, "", (start, 0)), node.child_by_field_name("consequence"))
        self._merge_branches(start, [arm, skipped])

    def _global(self, node: Node) -> None:
        self.globals.update(map(self.source.text, node.named_children))

    def _nonlocal(self, node: Node) -> None:
        for name in map(self.source.text, node.named_children) if self.source.is_users else ():
            self.append(PythonStep(kinds.OPERATOR, "nonlocal", member=name))

    def _import(self, node: Node) -> None:
        origin = node.child_by_field_name("module_name")
        module = "".join(self.source.text(origin).split()) if origin else ""
        if origin:
            self.add(kinds.IMPORT, module, (), _last_part(origin))
        items = node.children_by_field_name("name")
        for item in items:
            named, alias = item.child_by_field_name("name") or item, item.child_by_field_name("alias")
            name = "".join(self.source.text(named).split())
            if origin:
                place = self.source.place(_last_part(named).start_byte)
                step = self.append(PythonStep(kinds.IMPORT, module, place=place, branch=self.branch, member=name))
            else:
                step = self.add(kinds.IMPORT, name, (), _last_part(named))
            if not (origin or alias) and "." in name:
                step = self.add(kinds.IMPORT, name := name.partition(".")[0])
            name = self.source.text(alias) if alias else name
            self.assign(name, step)
            self._declare(name, step, node)
        if origin and not items:
            self._declare("*", self.append(PythonStep(kinds.IMPORT, module, branch=self.branch, member="*")), node)

    def _future(self, node: Node) -> None:
        for name in map(self.source.text, node.named_children) if self.source.is_users else ():
            self.append(PythonStep(kinds.IMPORT, "__future__", member=name))
            self.source.postpones_annotations |= name == "annotations"

    def _declare(self, name: str, step: int, statement: Node) -> None:
        if self.declares or self.is_function:
            binding = NameBinding(self.position, name, step, line_of(statement), fallback=self.fallback)
            self.declarations.facts.bindings.append(binding)

    def _definition(self, node: Node) -> None:
        decorators = [part for child in node.children if child.type == "decorator" for part in operands(child)[:1]]
        node = node.child_by_field_name("definition") or node
        named, block = node.child_by_field_name("name"), node.child_by_field_name("body")
        if named is None or block is None:
            return
        decorating = [] if self.declarations.generated else [self.visit(decorator) for decorator in decorators]
        bases = []
        for base in operands(node.child_by_field_name("superclasses")):
            bases.append(self.visit(base))
            self.add(kinds.OPERATOR, "base", (bases[-1],))
        name, position = self.source.text(named), len(self.declarations.facts.definitions)
        step = self.append(PythonStep(kinds.DEFINED, branch=self.branch, definition=position))
        if decorating and self.source.is_users:
            self.add(kinds.OPERATOR, "decorate", (step, *decorating))
        definition = self.declarations.definition(node, decorators, self.position, step)
        definition.bases = tuple(base for base in bases if self.steps[base].kind != kinds.KEYWORD)
        self.assign(name, step)
        # `@x.setter` leaves the name with the getter.
        if not any(self.source.text(one).endswith((f"{name}.setter", f"{name}.deleter")) for one in decorators):
            self._declare(name, step, node)
        body = Body(self.source, self.declarations, position, self)
        if node.type == "function_definition":
            body._parameters(node)
        if self.declarations.generated and body.is_function:
            body.steps += generated_steps(definition, self.declarations.original, len(body.steps))
        else:
            body.block(block)

    def _parameters(self, function: Node) -> None:
        definition = self.declarations.facts.definitions[self.position]
        is_annotated, steps = not self.declarations.generated, {}
        for parameter in operands(function.child_by_field_name("parameters")):
            default = 0
            if value := parameter.child_by_field_name("value"):
                default = self.visit(value) or self.add(kinds.UNKNOWN)
            annotation = self.annotation(parameter.child_by_field_name("type")) if is_annotated else 0
            if named := _name_of(parameter):
                name = "".join(self.source.text(named).split())
                steps[name.lstrip("*")] = self.add(kinds.PARAMETER, name, (default, annotation))
        definition.result = self.annotation(function.child_by_field_name("return_type")) if is_annotated else 0
        definition.parameters = tuple(steps.values())
        self.variables |= steps
        for name in steps if self.source.is_users else ():
            self.record_bound_name(name)


def _name_of(parameter: Node) -> Node | None:
    """None for a bare `*` or `/`."""
    if parameter.type == "identifier" or "pattern" in parameter.type:
        return parameter
    return parameter.named_child(0) if parameter.named_child_count else None


def _last_part(dotted: Node) -> Node:
    while dotted.named_child_count:
        dotted = dotted.named_children[-1]
    return dotted


STATEMENTS: dict[int, Callable[[Body, Node], object]] = by_kind_id(
    {
        "expression_statement": Body._expression,
        "assignment augmented_assignment": Body._assignment,
        "return_statement": Body._return,
        "raise_statement": Body._raise,
        "break_statement continue_statement": Body._leave_loop,
        "if_statement": Body._if,
        "for_statement while_statement": Body._loop,
        "try_statement": Body._try,
        "with_statement": Body._with,
        "block with_clause with_item else_clause match_statement": Body.block,
        "as_pattern": Body._as,
        "case_clause": Body._case,
        "global_statement": Body._global,
        "import_statement import_from_statement": Body._import,
        "function_definition class_definition decorated_definition": Body._definition,
        "future_import_statement": Body._future,
        "nonlocal_statement": Body._nonlocal,
    }
)
STATEMENTS[65535] = Body.block  # What tree-sitter could not read may still hold whole statements.
