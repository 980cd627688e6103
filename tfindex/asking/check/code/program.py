"""Modules that run in one process, with all their uses and what they have switched on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from tfindex.asking.check.code.evaluation import GETATTR, Evaluation
from tfindex.asking.check.code.guards import Guards, Reachability
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.project import Project
from tfindex.asking.check.code.setups import Runtime, Setup
from tfindex.asking.check.code.uses import ApiUse, use_at
from tfindex.asking.check.code.values import StringValue, TensorFlowName, ThirdPartyName, Value
from tfindex.common.history.twins import entry_in
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep

LEGACY_KERAS = "TF_USE_LEGACY_KERAS"
TURNS_GRAPHS_ON = ("disable_v2_behavior", "disable_eager_execution")
TURNS_EAGER_ON = ("enable_eager_execution", "enable_v2_behavior")
ENVIRON = ThirdPartyName("os.environ")
SETS_A_VARIABLE = ("os.environ.setdefault", "os.putenv")
ONLY_LOOK = frozenset(ThirdPartyName(f"builtins.{name}") for name in ("hasattr", "dir", "print", "isinstance", "help"))
HAND_ON = (kinds.CALL, kinds.KEYWORD, kinds.ITEMS, kinds.RETURN, kinds.PARAMETER, kinds.CHOICE)


class StepSite(NamedTuple):
    module: Module
    at: StepRef

    @property
    def step(self) -> PythonStep:
        return self.module.step(self.at)


class UserProgram:
    def __init__(self, project: Project, modules: list[Module], installed: Runtime) -> None:
        self.project, self.modules, self.installed = project, modules, installed
        self.evaluation = Evaluation(project, modules, self._is_skipped)
        self.guards = Guards(self.evaluation)
        self.is_guarded = cache(self._is_guarded)
        self.evaluation.register_monkey_patches()

    def _is_skipped(self, module: Module, at: StepRef) -> bool:
        return self.guards.reach(module, at, self.installed) is Reachability.NEVER

    @cached_property
    def every_use(self) -> list[ApiUse]:
        """`tf.a.b` is one use."""
        found = []
        for module in self.modules:
            by_name = (call for name in ("getattr", "import_module") for call in module.calls_by_name.get(name, ()))
            inner = {
                module.operand(at, 1)
                for at in module.calls_by_name.get("getattr", ())
                if self._is_tensorflow_use(module, at)
            }
            for at in chain(*module.names.values(), by_name):
                is_a_part = at in module.holders or at in inner or _is_from_part(module.scopes[at.scope], at.position)
                if not is_a_part and (use := use_at(self.evaluation, module, at)):
                    found.append(use)
        return found

    def _is_tensorflow_use(self, module: Module, at: StepRef) -> bool:
        return isinstance(self.evaluation.value(module, at), TensorFlowName)

    def reach(self, use: ApiUse, runtime: Runtime) -> Reachability:
        """Whether the use runs on `runtime`, given the version tests and `try` blocks around it and its import."""
        if not self.is_guarded(use):
            return Reachability.JUDGED
        reach = self.guards.reach(use.module, use.at, runtime)
        origin = use.module.origin(use.root_at)
        if "." in use.root and use.module.step(origin).kind == kinds.IMPORT:
            reach = min(reach, self.guards.reach(use.module, origin, runtime))
        return reach

    def setups_reaching(self, use: ApiUse, setups: list[Setup]) -> list[Setup]:
        if not self.is_guarded(use):
            return setups
        return [setup for setup in setups if self.reach(use, Runtime(setup)) > Reachability.NEVER]

    def _is_guarded(self, use: ApiUse) -> bool:
        origin = use.module.origin(use.root_at)
        return bool(self.guards.around(use.module, use.at) or self.guards.around(use.module, origin))

    @cached_property
    def uses(self) -> list[ApiUse]:
        """Those that are judged: no guard keeps the installed release from them."""
        return [use for use in self.every_use if self.reach(use, self.runtime) is Reachability.JUDGED]

    @cached_property
    def _by_last_name(self) -> dict[str, list[ApiUse]]:
        found = defaultdict(list)
        for use in self.every_use:
            if not use.is_import:
                found[use.last_name].append(use)
        return dict(found)

    def uses_named(self, *last_names: str) -> list[ApiUse]:
        """Guarded or not."""
        return [use for name in last_names for use in self._by_last_name.get(name, ())]

    def attributes_named(self, *names: str) -> list[StepSite]:
        """Returns every attribute access with one of these names, whatever object it is on."""
        found = ((module, module.attributes_by_name.get(name, ())) for module in self.modules for name in names)
        return [StepSite(module, at) for module, places in found for at in places]

    def operators(self, *signs: str) -> list[StepSite]:
        return [StepSite(one, at) for one in self.modules for sign in signs for at in one.operators.get(sign, ())]

    @cached_property
    def foreign(self) -> dict[str, list[StepSite]]:
        """Where the names of other packages stand."""
        found = defaultdict(list)
        for module in self.modules:
            for at in chain(*module.names.values()):
                if isinstance(meant := self.evaluation.value(module, at), ThirdPartyName):
                    found[meant.name].append(StepSite(module, at))
        return dict(found)

    @cached_property
    def passed_modules(self) -> set[ApiUse]:
        """Modules of TensorFlow's that are handed on as values, so that any of their names may be used."""
        bare = (use for use in self.every_use if isinstance(use.meant, TensorFlowName) and use.arguments is None)
        uses = [use for use in bare if (entry := entry_in(use.name, -1)) and entry.kind == "module"]
        handed = {module: set(self._handed_on(module)) for module in {use.module for use in uses}}
        return {use for use in uses if use.at in handed[use.module]}

    def _handed_on(self, module: Module) -> Iterator[StepRef]:
        for scope, steps in enumerate(module.scopes):
            for at in (StepRef(scope, position) for position, step in enumerate(steps) if step.kind in HAND_ON):
                operands = module.operands(at)
                if module.step(at).kind in (kinds.CALL, kinds.CHOICE):
                    callee = self.evaluation.value(module, operands[0])
                    is_followed = self._is_tensorflow_use(module, at) and (
                        callee == GETATTR or module.step(at).kind != kinds.CALL
                    )
                    operands = [] if is_followed or callee in ONLY_LOOK else operands[1:]
                yield from operands

    @cached_property
    def keywords(self) -> set[str]:
        return {keyword for use in self.uses if use.arguments for keyword in use.keywords}

    @cached_property
    def strings(self) -> set[str]:
        """The text of each string whose value is known."""
        return {module.step(at).text for module in self.modules for at in module.strings}

    def legacy_keras_settings(self, module: Module) -> list[tuple[StepRef, bool]]:
        """Each step that sets the variable by which `tf.keras` is Keras 2, and whether it turns that on."""
        value = self.evaluation.value
        stores = (at for at in module.operators.get("[]=", ()) if self.evaluation.operand(module, at) == ENVIRON)
        sites = (site for name in SETS_A_VARIABLE for site in self.foreign.get(name, ()) if site.module is module)
        settings = []
        for at in (*stores, *(module.calls[site.at] for site in sites if site.at in module.calls)):
            given = [value(module, operand) for operand in module.operands(at)[1:]]
            if given[:1] == [StringValue(LEGACY_KERAS, is_whole=True)] and isinstance(
                setting := given[-1], StringValue
            ):
                settings.append((at, setting.ending in ("1", "true", "True")))
        return settings

    def sets_legacy_keras(self, module: Module) -> bool:
        """Whether the module turns TF_USE_LEGACY_KERAS on, never off, and before any use of `tf.keras` in the same
        scope."""
        settings = self.legacy_keras_settings(module)
        if not settings or not all(is_on for _, is_on in settings):
            return False
        first = min(at for at, _ in settings)
        ours = (use for use in self.every_use if use.module is module and use.name.startswith("tf.keras"))
        return not any(use.at < first and use.at.scope == first.scope for use in ours)

    @cached_property
    def is_legacy_keras(self) -> bool:
        return any(map(self.sets_legacy_keras, self.modules))

    @cached_property
    def runtime(self) -> Runtime:
        """The installed release, with what the code itself switches on."""
        switches = (use for use in self.uses_named(*TURNS_GRAPHS_ON) if use.arguments is not None)
        return self.installed._replace(
            is_legacy_keras=self.installed.is_legacy_keras or self.is_legacy_keras,
            is_graph_mode=any(self.reach(use, self.installed) > Reachability.NEVER for use in switches),
        )

    @property
    def has_keras_3(self) -> bool:
        is_switched = self.evaluation.keras == "tf_keras" or self.runtime.is_legacy_keras
        return self.installed.setup.has_keras_3 and (self.evaluation.keras == "keras" or not is_switched)

    @property
    def has_v1_tensors(self) -> bool:
        return bool(self.uses_named("disable_v2_behavior", "disable_v2_tensorshape"))

    @property
    def has_old_log_keys(self) -> bool:
        """Keras 2 goes back to them with the rest of TensorFlow 1's behaviour."""
        return bool(self.uses_named("disable_v2_behavior")) and not self.has_keras_3

    @property
    def is_translated(self) -> bool:
        return self.is_legacy_keras or self.evaluation.keras == "tf_keras"

    def spelt(self, use: ApiUse, name: str) -> str | None:
        """Another name as it can be written at that use, with the imports that its module has."""
        root = use.module.step(use.root_at)
        aliases = {use.root: root.text} if root.kind == kinds.NAME and use.root_at != use.at else {}
        for alias in ("tf", "keras"):
            if isinstance(meant := self.evaluation.global_name(use.module, alias), TensorFlowName):
                aliases.setdefault(meant.name, alias)
        fitting = (meant for meant in aliases if name.startswith(meant + "."))
        return next((aliases[meant] + name.removeprefix(meant) for meant in fitting), None)

    def value(self, use: ApiUse, at: StepRef | None) -> Value:
        return at and self.evaluation.value(use.module, at)


def _is_from_part(steps: Sequence[PythonStep], position: int) -> bool:
    """The `a` of `from a import b`, which is judged with its `b`."""
    step, following = steps[position], steps[min(position + 1, len(steps) - 1)]
    is_followed = following.kind == kinds.IMPORT and following.text == step.text and following.member not in ("", "*")
    return step.kind == kinds.IMPORT and is_followed and not step.member
