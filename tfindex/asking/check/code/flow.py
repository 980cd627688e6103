"""Which code of a program surely runs, which may run, and which is dead."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tfindex.asking.check.code.evaluation import depends_on_the_release
from tfindex.asking.check.code.flags import WithNoArguments
from tfindex.asking.check.code.guards import EVERY_ERROR, OF_OTHER_RELEASES, Reachability, parent_of
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.saving import ModelFile, loaded_by, saved_by
from tfindex.asking.check.code.values import Object, TensorFlowName, ThirdPartyName, UserDefinition
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE, NO_STEP

RUN_BY_A_CALL = ("__call__", "build", "call")
MAY_CALL_NONE = ("cond", "case", "switch_case", "switch", "function")  # Of the functions that they are given.
PLAIN_DECORATORS = frozenset(ThirdPartyName(f"builtins.{name}") for name in ("property", "staticmethod", "classmethod"))
# Calls that work in any code and compute nothing.
SETTING_UP = ("config", "logging", "flags", "test", "seed", "logger", "autograph", "disable_", "enable_", "version")


class Block(NamedTuple):
    """Steps that run together: those of one branch of a module, a class or a function."""

    module: Module
    scope: int
    branch: int = 0


class FlowEdge(NamedTuple):
    to: Block
    is_sure: bool
    is_direct: bool = True  # Else a function is only named, and someone else may call it.
    is_disabled: bool = False  # By a test of constants.


class Flow:
    def __init__(self, program: UserProgram) -> None:
        self.program, self.evaluation = program, program.evaluation
        self.conditions = WithNoArguments(program.evaluation, program.runtime)
        self.entries = self._entries()
        self.ways: dict[Block, list[FlowEdge]] = defaultdict(list)
        self._alternatives: dict[tuple[Module, StepRef], list[Block]] = defaultdict(list)  # The arms of each test.
        self._by_name: dict[str, list[Block]] = defaultdict(list)
        for module in program.modules:
            for scope in module.defined:
                self._by_name[module.facts.definitions[scope].name].append(Block(module, scope))
        for module in program.modules:
            self._read(module)

    def _entries(self) -> list[Module]:
        """Returns the modules that no other module imports, plus modules of import cycles that those do not reach."""
        project, modules = self.program.project, self.program.modules
        loaded = {other for module in modules for other in project.loaded_by(module)}
        entries = [module for module in modules if module not in loaded]
        reached = set(project.reached_from(entries))
        for module in (module for module in modules if module not in reached):
            entries.append(module)
            reached.update(project.reached_from([module]))
        return entries

    def block_of(self, module: Module, at: StepRef) -> Block:
        """A parameter's default runs with the `def`."""
        parameters = module.facts.definitions[at.scope].parameters
        if parameters and at.position < max(parameters) and not module.step(at).branch:
            at = module.defined[at.scope]
        return Block(module, at.scope, module.step(at).branch)

    def _read(self, module: Module) -> None:
        self.ways[Block(module, MODULE)] += [
            FlowEdge(Block(other, MODULE), is_sure=False) for other in self.program.project.loaded_by(module)
        ]
        for scope, steps in enumerate(module.scopes):
            for position, step in enumerate(steps):
                at = StepRef(scope, position)
                if step.kind >= kinds.WHEN:
                    self._add_branch(module, at)
                elif ways := list(self._ways_from(module, at)):
                    self.ways[self.block_of(module, at)] += ways

    def _add_branch(self, module: Module, at: StepRef) -> None:
        step, block = module.step(at), Block(module, *at)
        parent = Block(module, at.scope, parent_of(step))
        if step.kind in (kinds.WHEN, kinds.UNLESS):
            truth = self._truth(module, test := module.operand(at, 1))
            is_sure = step.text in ("raise", "refuse") or truth == (step.kind == kinds.WHEN)
            self._alternatives[module, test].append(block)
        elif step.kind == kinds.TRYING:
            caught = self.program.guards.tries(module, at.scope).caught(at.position)
            is_sure = not caught & (EVERY_ERROR | {"ValueError", "RuntimeError"} | OF_OTHER_RELEASES)
        else:
            is_sure = step.kind == kinds.INSIDE
        self.ways[parent].append(FlowEdge(block, is_sure, step.kind != kinds.LATER, self._is_shut(module, at)))

    def _is_shut(self, module: Module, branch: StepRef) -> bool:
        step = module.step(branch)
        if step.kind not in (kinds.WHEN, kinds.UNLESS) or step.text in ("raise", "refuse"):
            return False
        test = module.operand(branch, 1)
        truth = self.program.guards.conditions(self.program.runtime).truth(module, test)
        return truth == (step.kind != kinds.WHEN) and not depends_on_the_release(self.evaluation.value(module, test))

    def _truth(self, module: Module, test: StepRef) -> bool | None:
        step = module.step(test)
        names = {module.step(operand).text for operand in module.operands(test)}
        if step.kind == kinds.OPERATOR and step.text == "==" and names == {"__name__", "__main__"}:
            return True if module in self.entries else None
        truth = self.conditions.truth(module, test)
        return True if truth is None and _is_modulo_test(module, test) else truth

    def _ways_from(self, module: Module, at: StepRef) -> Iterator[FlowEdge]:
        step = module.step(at)
        if step.kind == kinds.CALL:
            yield from self._ways_of_a_call(module, at)
        elif step.kind == kinds.DEFINED:
            yield from self._ways_of_a_definition(module, step.definition)
        elif step.kind == kinds.IMPORT:
            names = (step.text, f"{step.text}.{step.member}")
            loaded = filter(None, (self.program.project.module_for(module, name) for name in names))
            yield from (FlowEdge(Block(other, MODULE), is_sure=True) for other in loaded)
        if step.kind in (kinds.NAME, kinds.ATTRIBUTE, kinds.STRING):
            yield from self._edges_from_name(module, at)

    def _edges_from_name(self, module: Module, at: StepRef) -> Iterator[FlowEdge]:
        """Yields possible call edges for a name.

        If the name is not resolved, every function of that name is a target.
        """
        name, meant = module.step(at).text, self.evaluation.value(module, at)
        if isinstance(meant, UserDefinition) and meant.scope != MODULE:
            named = [Block(*meant)]
        else:
            named = [] if isinstance(meant, TensorFlowName) else self._by_name.get(name, [])
        for block in named:
            for callee in [block, *self._called_by_others(block)]:
                yield FlowEdge(callee, is_sure=False, is_direct=False)

    def _called_by_others(self, cls: Block) -> Iterator[Block]:
        """The methods that Python, or a base class that is not the user's, calls without the code naming them."""
        if cls.module.facts.definitions[cls.scope].kind != "class":
            return
        own = UserDefinition(cls.module, cls.scope)
        for module, scope in self.evaluation.classes_of(own):
            for name, method in module.members[scope].items():
                if name.startswith("__") or self.evaluation.has_foreign_base(own):
                    yield Block(module, method)

    def _ways_of_a_definition(self, module: Module, scope: int) -> Iterator[FlowEdge]:
        if module.facts.definitions[scope].kind == "class":
            yield FlowEdge(Block(module, scope), is_sure=True)
        decorators = (self.evaluation.value(module, at) for at in module.decorators.get(scope, ()))
        if any(not isinstance(one, TensorFlowName) and one not in PLAIN_DECORATORS for one in decorators):
            yield FlowEdge(Block(module, scope), is_sure=False, is_direct=False)  # It may be registered somewhere.

    def _ways_of_a_call(self, module: Module, at: StepRef) -> Iterator[FlowEdge]:
        callee_at, *arguments = module.operands(at)
        callee = self.evaluation.value(module, callee_at)
        yield from (FlowEdge(block, is_sure=True) for block in self._bodies(module, callee_at))
        is_called = isinstance(callee, Object) and callee.member is None
        cls = callee.own if isinstance(callee, Object) and is_called else callee
        is_a_layer = isinstance(cls, UserDefinition) and "keras" in self._base_of(
            cls
        )  # No one makes a layer and never calls it.
        for name in RUN_BY_A_CALL if is_called or is_a_layer else ():
            if isinstance(cls, UserDefinition) and isinstance(
                method := self.evaluation.own_member(cls, name), UserDefinition
            ):
                yield FlowEdge(Block(*method), is_sure=True, is_direct=is_called)
        is_ours = isinstance(callee, TensorFlowName) or (isinstance(callee, Object) and callee.member)
        if is_ours and module.step(callee_at).name not in MAY_CALL_NONE:
            given = [module.origin(argument) for argument in arguments]
            given += [item for one in given if module.step(one).text == "all" for item in module.operands(one)]
            for body in (body for argument in given for body in self._bodies(module, argument)):
                yield FlowEdge(body, is_sure=True, is_direct=False)

    def _base_of(self, own: UserDefinition) -> str:
        return self.evaluation.base_of(own) if own.module.facts.definitions[own.scope].kind == "class" else ""

    def _bodies(self, module: Module, at: StepRef) -> Iterator[Block]:
        """What runs when this value is called."""
        origin, meant = module.origin(at), self.evaluation.value(module, at)
        if (step := module.step(origin)).kind == kinds.ITEMS and step.text == "lambda":
            yield Block(module, origin.scope, step.position)
        if isinstance(meant, UserDefinition) and meant.module.facts.definitions[meant.scope].kind == "class":
            meant = self.evaluation.own_member(meant, "__init__")
        if isinstance(meant, UserDefinition) and meant.scope != MODULE:
            yield Block(*meant)

    def reached(self, starts: Iterable[Block], may_take: Callable[[FlowEdge], bool] = lambda _: True) -> set[Block]:
        blocks = list(starts)
        seen = set(blocks)
        for block in blocks:
            for way in self.ways.get(block, ()):
                if way.to not in seen and may_take(way):
                    seen.add(way.to)
                    blocks.append(way.to)
        return seen

    @cached_property
    def _computing_blocks(self) -> set[Block]:
        """Those in which TensorFlow computes something."""
        calls = (use for use in self.program.every_use if use.arguments is not None)
        computing = (use for use in calls if not any(word in use.name.lower() for word in SETTING_UP))
        runtime = self.program.runtime
        return {
            self.block_of(use.module, use.at)
            for use in computing
            if self.program.reach(use, runtime) > Reachability.NEVER
        }

    @cached_property
    def scripts(self) -> list[Module]:
        """The entries that use TensorFlow when they are run. The others are libraries."""
        return [entry for entry in self.entries if self.reached([Block(entry, MODULE)]) & self._computing_blocks]

    def _writers_for(self, script: Module) -> list[Module]:
        """The other scripts that save a model which this one loads, by its very name."""
        if len(self.scripts) == 1:
            return []
        own = set(self.program.project.reached_from([script]))
        names = {file.name for file in self._loaded if file.site.module in own and file.name}
        writing = {file.site.module for file in self._saved if file.name in names} - own
        others = self.scripts if writing else []
        return [other for other in others if not writing.isdisjoint(self.program.project.reached_from([other]))]

    @cached_property
    def _saved(self) -> list[ModelFile]:
        return saved_by(self.program)

    @cached_property
    def _loaded(self) -> list[ModelFile]:
        return loaded_by(self.program)

    def _starts(self, entry: Module) -> list[Block]:
        """Anything of a library may be called."""
        if entry in self.scripts:
            return [Block(entry, MODULE)]
        reached = self.program.project.reached_from([entry])
        named = {way.to for ways in self.ways.values() for way in ways}
        public = [Block(module, scope) for module in reached for scope in module.defined]
        return [Block(entry, MODULE), *(block for block in public if block not in named or block.module is entry)]

    @cached_property
    def _alive(self) -> set[Block]:
        starts = (start for entry in self.entries for start in self._starts(entry))
        return self.reached(starts, lambda way: not way.is_disabled)

    def is_dead(self, module: Module, at: StepRef) -> bool:
        """Nothing leads to its function, or a constant keeps its branch shut."""
        return self.block_of(module, at) not in self._alive

    def surely_run(self, sites: Iterable[StepSite]) -> set[StepSite]:
        sure = self.reached((Block(entry, MODULE) for entry in self.entries), lambda way: way.is_sure)
        return {site for site in sites if self.block_of(*site) in sure}

    @cached_property
    def _certain_predecessors(self) -> dict[Block, list[Block]]:
        found = defaultdict(list)
        for block, ways in self.ways.items():
            for way in (way for way in ways if way.is_sure):
                found[way.to].append(block)
        return found

    def _blocks_that_must_fail(self, failing: Iterable[StepSite]) -> set[Block]:
        """The blocks that cannot get to their end."""
        blocks = list({self.block_of(*site) for site in failing})
        doomed = set(blocks)
        for block in blocks:
            causes = list(self._certain_predecessors.get(block, ()))
            step = block.module.step(StepRef(block.scope, block.branch)) if block.branch else NO_STEP
            if step.kind in (kinds.WHEN, kinds.UNLESS):
                arms = self._alternatives[block.module, StepRef(block.scope, step.operands[1])]
                if len(arms) == 2 and step.operands[1] and doomed.issuperset(arms):
                    causes.append(block._replace(branch=step.operands[0]))
            definitions = block.module.facts.definitions
            if not block.branch and definitions[block.scope].name == "__init__":  # No object, no methods.
                methods = block.module.members[definitions[block.scope].parent].values()
                causes += [Block(block.module, one) for one in methods if one not in block.module.decorators]
            blocks += [cause for cause in causes if cause not in doomed]
            doomed.update(causes)
        return doomed

    def running(self, failing: Iterable[StepSite]) -> list[Module]:
        """Returns the entry modules that may still compute with TensorFlow when the `failing` steps raise.

        If there are scripts, libraries are included only when every script qualifies.
        """
        doomed = self._blocks_that_must_fail(failing)

        def computes(entry: Module) -> bool:
            if Block(entry, MODULE) in doomed:
                return False
            starts = (start for start in self._starts(entry) if start not in doomed)
            return bool(self.reached(starts, lambda way: way.to not in doomed) & self._computing_blocks)

        computing = {entry for entry in self.scripts if computes(entry)}
        scripts = [one for one in self.scripts if one in computing and computing.issuperset(self._writers_for(one))]
        libraries = [entry for entry in self.entries if entry not in self.scripts]
        if self.scripts:
            return scripts + libraries if scripts == self.scripts else scripts
        return libraries if any(map(computes, libraries)) else []


def _is_modulo_test(module: Module, test: StepRef) -> bool:
    """Whether the test compares a remainder for equality, as `step % 100 == 0` does.

    A loop meets such a test sooner or later.
    """
    step, operands = module.step(test), [module.step(operand) for operand in module.operands(test)]
    is_an_equation = step.text == "==" or (step.kind == kinds.CALL and operands[0].name == "equal")
    return is_an_equation and any(one.kind == kinds.OPERATOR and one.text == "%" for one in operands)
