"""Whether a release gets to a step, where the code tests for releases or catches the error of a missing name."""

import re
from bisect import bisect_left
from collections import defaultdict
from enum import IntEnum
from functools import cache, partial

from tfindex.asking.check.code.conditions import Conditions
from tfindex.asking.check.code.evaluation import Evaluation, depends_on_the_release
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.setups import Runtime
from tfindex.asking.check.code.values import Object, TensorFlowName, ThirdPartyName
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE, PythonStep

IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
ARGUMENT_ERRORS = frozenset({"TypeError", "ValueError"})
OF_OTHER_RELEASES = IMPORT_ERRORS | {"AttributeError", "NameError", "TypeError"}
EVERY_ERROR = frozenset({"Exception", "BaseException"})
SWITCH = re.compile(r"(enable|disable|set)_\w+")  # People try these blindly, and go on if they fail.
ENDS_THE_RUN = ("exit", "quit", "_exit")
ASKS_FOR_A_MEMBER = ("hasattr", "getattr")
MAX_NAMES = 60  # Of the body of a `try`. One that tries for a name is short.


class Reachability(IntEnum):
    NEVER = 0
    UNSURE = 1  # The code expects that this may fail, or it has a test that cannot be worked out.
    JUDGED = 2


def parent_of(step: PythonStep) -> int:
    """Returns the position of the branch that encloses this branch step."""
    return min(step.operands) if step.kind == kinds.EITHER else step.operands[0]


class Tries:
    """The `try` statements of one scope."""

    def __init__(self, evaluation: Evaluation, module: Module, scope: int) -> None:
        self.steps = steps = module.scopes[scope]
        self.names: dict[int, list[StepRef]] = defaultdict(list)  # TensorFlow's, in each body.
        self.falling_back: set[int] = set()  # Those whose handlers turn to TensorFlow again.
        self.passing_on: set[int] = set()  # Those whose handlers end the run.
        self._by_branch: dict[int, list[int]] = defaultdict(list)
        for position, step in enumerate(steps):
            at, branch = StepRef(scope, position), steps[step.branch]
            if step.kind == kinds.TRYING:
                self._by_branch[step.operands[0]].append(position)
            elif branch.kind == kinds.HANDLING and branch.text and self._by_branch:
                if step.kind == kinds.RAISE or step.name in ENDS_THE_RUN:
                    self.passing_on.add(self.handled_by(step.branch))
                elif step.kind == kinds.IMPORT or isinstance(
                    step.name and evaluation.value(module, at), TensorFlowName
                ):
                    self.falling_back.add(self.handled_by(step.branch))
            elif branch.kind == kinds.TRYING and step.place and step.kind in kinds.REFERRING:
                self.names[step.branch].append(at)

    def handled_by(self, handler: int) -> int:
        tries = self._by_branch[self.steps[handler].operands[0]]
        return tries[bisect_left(tries, handler) - 1] if tries else 0

    def caught(self, tried: int) -> set[str]:
        """The errors after which the code goes on."""
        return set() if tried in self.passing_on else set(re.findall(r"[\w.]+", self.steps[tried].text))


class Guards:
    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.conditions = cache(partial(Conditions, evaluation))
        self.tries = cache(partial(Tries, evaluation))
        self._around: dict[tuple[Module, StepRef], tuple[StepRef, ...]] = {}

    def around(self, module: Module, at: StepRef) -> tuple[StepRef, ...]:
        """The branches around a step that have to do with releases. Those around its function count too."""
        chain, branch = [], StepRef(at.scope, module.step(at).branch)
        while (module, branch) not in self._around and branch != (MODULE, 0):
            chain.append(branch)
            if branch.position:
                branch = StepRef(branch.scope, parent_of(module.step(branch)))
            else:
                defined = module.defined[branch.scope]
                branch = StepRef(defined.scope, module.step(defined).branch)
        guards = self._around.get((module, branch), ())
        for branch in reversed(chain):
            guards = (*guards, branch) if self._is_a_guard(module, branch) else guards
            self._around[module, branch] = guards
        return guards

    def _is_a_guard(self, module: Module, branch: StepRef) -> bool:
        step = module.step(branch)
        if step.kind in (kinds.WHEN, kinds.UNLESS) and step.text not in ("raise", "refuse"):
            test = module.operand(branch, 1)
            return depends_on_the_release(self.evaluation.value(module, test)) or bool(_members_asked(module, test))
        return step.kind in (kinds.NEVER, kinds.TRYING) or (step.kind == kinds.HANDLING and bool(step.text))

    def is_about_releases(self, module: Module, at: StepRef) -> bool:
        """Whether it stands under a test of the release, or where the error of a missing name is caught."""
        steps = (module.step(guard) for guard in self.around(module, at))
        return any(not step.text or step.kind == kinds.UNLESS or "AttributeError" in step.text for step in steps)

    def reach(self, module: Module, at: StepRef, runtime: Runtime) -> Reachability:
        reaches = (self._through(module, guard, at, runtime) for guard in self.around(module, at))
        return min(reaches, default=Reachability.JUDGED)

    def catches_bad_arguments(self, module: Module, at: StepRef) -> bool:
        tries = (guard for guard in self.around(module, at) if module.step(guard).kind == kinds.TRYING)
        for guard in (guard for guard in tries if guard.scope == at.scope):
            own = self.tries(module, guard.scope)
            caught = own.caught(guard.position)
            if caught & (ARGUMENT_ERRORS | EVERY_ERROR) and guard.position in own.falling_back:
                return True
        return False

    def _through(self, module: Module, guard: StepRef, at: StepRef, runtime: Runtime) -> Reachability:
        kind = module.step(guard).kind
        if kind == kinds.NEVER:
            return Reachability.NEVER
        if kind == kinds.TRYING:
            return self._in_a_try(module, guard, at, runtime)
        if kind == kinds.HANDLING:
            return self._in_a_handler(module, guard, runtime)
        test = module.operand(guard, 1)
        if not depends_on_the_release(self.evaluation.value(module, test)):
            return Reachability.UNSURE if module.step(at).text in _members_asked(module, test) else Reachability.JUDGED
        truth = self.conditions(runtime).truth(module, test)
        if truth is None:
            return Reachability.UNSURE
        return Reachability.JUDGED if truth == (kind == kinds.WHEN) else Reachability.NEVER

    def _has(self, module: Module, at: StepRef, runtime: Runtime) -> bool | None:
        meant = self.evaluation.value(module, at)
        return runtime.has(meant.name) if isinstance(meant, TensorFlowName) else None

    def _error_of(self, module: Module, at: StepRef) -> frozenset[str]:
        """If the name is missing."""
        step = module.step(at)
        if step.kind == kinds.IMPORT:
            return IMPORT_ERRORS
        is_bare = step.kind == kinds.NAME and isinstance(self.evaluation.value(module, at), ThirdPartyName)
        return frozenset({"NameError" if is_bare else "AttributeError"})

    def _in_a_try(self, module: Module, tried: StepRef, at: StepRef, runtime: Runtime) -> Reachability:
        tries = self.tries(module, tried.scope)
        caught = tries.caught(tried.position)

        def is_expected(name: StepRef) -> bool:
            step = module.step(name)
            is_blind = step.kind == kinds.IMPORT or tried.position in tries.falling_back or SWITCH.fullmatch(step.text)
            return bool(caught & self._error_of(module, name) or (caught & EVERY_ERROR and is_blind))

        names = tries.names[tried.position]
        earlier = [name for name in names if name < at or at.scope != tried.scope][:MAX_NAMES]
        if any(self._has(module, name, runtime) is False and is_expected(name) for name in earlier):
            return Reachability.NEVER
        if at.scope != tried.scope or not is_expected(at):
            return Reachability.JUDGED
        return {True: Reachability.JUDGED, None: Reachability.UNSURE, False: Reachability.NEVER}[
            self._has(module, at, runtime)
        ]

    def _in_a_handler(self, module: Module, handler: StepRef, runtime: Runtime) -> Reachability:
        tries = self.tries(module, handler.scope)
        tried = tries.handled_by(handler.position)
        caught = tries.caught(tried)
        values = {at: self.evaluation.value(module, at) for at in tries.names[tried][:MAX_NAMES]}
        ours = [at for at, value in values.items() if isinstance(value, TensorFlowName | Object)]
        having = {self._has(module, at, runtime) for at in ours}
        if not caught & (OF_OTHER_RELEASES | EVERY_ERROR) or False in having:
            return Reachability.JUDGED
        if not ours:
            return Reachability.UNSURE if caught & OF_OTHER_RELEASES else Reachability.JUDGED
        only_imports = all(module.step(at).kind == kinds.IMPORT for at in ours)
        is_settled = having == {True} and (only_imports or caught <= IMPORT_ERRORS | {"AttributeError"})
        return Reachability.NEVER if is_settled else Reachability.UNSURE


def _members_asked(module: Module, test: StepRef) -> set[str]:
    """The `"b"` of `hasattr(a, "b")`."""
    if not any(name in module.calls_by_name for name in ASKS_FOR_A_MEMBER):
        return set()
    calls = (module.operands(at) for at in module.parts_of(test) if module.step(at).kind == kinds.CALL)
    return {module.step(call[2]).text for call in calls if call[2:] and module.step(call[0]).name in ASKS_FOR_A_MEMBER}
