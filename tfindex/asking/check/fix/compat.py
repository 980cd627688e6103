"""The compat route: the old code on the installed TensorFlow, with `compat.v1` and Keras 2 in the place of today's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

from tfindex.asking.check.code.guards import Reachability
from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.program import LEGACY_KERAS, TURNS_EAGER_ON
from tfindex.asking.check.code.setups import NEEDS_KERAS_2, NOT_IN_V1, V1, Runtime, Setup
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import TensorFlowName
from tfindex.asking.check.dating.behaviour_changes import DEFAULT, FORMULA
from tfindex.asking.check.dating.compared_calls import TRAINING, ComparedCall, calls_to_compare, traits_of
from tfindex.asking.check.dating.seeds import seed_differences
from tfindex.asking.check.dating.shifts import may_have_two_kernel_sizes
from tfindex.asking.check.dating.sources import has_its_own_keras
from tfindex.asking.check.faults import CompatMeasure, Fault
from tfindex.asking.check.fix import mnist
from tfindex.asking.check.fix.branches import changed_branches
from tfindex.asking.check.fix.clipping import ClippingEdit, clipping_edit
from tfindex.asking.check.fix.compat_edits import CompatEdits
from tfindex.asking.check.fix.compat_names import CompatNames
from tfindex.asking.check.fix.preserving_calls import PreservingCall, ambiguous_release_fault, find_preserving_call
from tfindex.asking.check.review import Review
from tfindex.asking.check.rules import catalog
from tfindex.asking.check.rules.changed import seed_fault
from tfindex.common.history.names import ROOTS
from tfindex.common.history.releases import TF_KERAS

NEEDS_A_GRAPH = re.compile(r".*keras\.backend\.(\w+\.)?(gradients|[gs]et_session|placeholder)")
# Only code that builds a graph has these. An old name such as `tf.log` or `tf.logging` says nothing of that.
OF_A_GRAPH = re.compile(
    r"Session|placeholder|get_variable|variable_scope|_variables|variables_initializer|get_collection|[gG]raph"
    r"|^tf\.(train|layers|contrib|estimator|metrics|losses|summary|gradients|nn\.\w*rnn)|backend\.learning_phase"
    r"|Reader|Queue|_iterator|Iterator|_summar"
)
FIRST_KERAS_WITH_NEW_LOGS = (2, 3)


class Compat:
    """The plan for one program that was written for one of `setups`. The newest of them decides where all agree."""

    def __init__(self, review: Review, setups: list[Setup]) -> None:
        self.review, self.program, self.installed = review, review.program, review.installed
        self.setups, self.written_for = setups, setups[-1]
        self.uses = [use for use in self.program.every_use if self._is_translated(use)]
        names = {use.name for use in self.uses if not use.is_import}
        is_version_1 = self.written_for.is_version_1
        self.has_v1_names = is_version_1 and any(name[:3] == "tf." and not NOT_IN_V1.match(name) for name in names)
        self.has_graph_mode = self._needs_graph_mode(names)
        self.has_v1_tensors = is_version_1 and bool(self.program.uses_named(*TURNS_EAGER_ON))
        may_have_keras_2 = self.installed.is_keras_3 and not self.written_for.has_keras_3
        self.runtime = Runtime(
            self.installed.setup,
            is_legacy_keras=may_have_keras_2 or self.program.runtime.is_legacy_keras,
            is_graph_mode=self.has_graph_mode or self.program.runtime.is_graph_mode,
        )
        self.twins = CompatNames(
            self.written_for, self.runtime, self.has_v1_names, bool(self.program.attributes_named(*TRAINING))
        )
        self.targets = {use: self._target(use) for use in self.uses}
        reached = {*(use.name for use in self.program.every_use), *filter(None, self.targets.values())}
        self.has_slim = any(name.startswith("tf_slim") for name in reached)
        is_of_keras = any(NEEDS_KERAS_2.match(name) or "keras" in name or "_hub" in name for name in reached)
        self.has_keras_2 = may_have_keras_2 and (self.has_slim or is_of_keras)
        self.clipping: ClippingEdit | None = None
        if self.has_keras_2 and FORMULA not in review.asked.ignored:
            self.clipping = clipping_edit(self.program, self.written_for, self.runtime.is_graph_mode)

    def _is_translated(self, use: ApiUse) -> bool:
        """What a guard kept the old release from is left as it is, to fail again."""
        if use.name.partition(".")[0] not in ROOTS or mnist.is_about(use):
            return False
        return self.program.reach(use, Runtime(self.written_for)) > Reachability.NEVER

    def _needs_graph_mode(self, names: set[str]) -> bool:
        newest = self.written_for
        if self.program.uses_named(*TURNS_EAGER_ON):
            return False
        if newest.is_version_1 and not has_its_own_keras(newest):
            return True
        had_a_graph = self.setups[0].is_version_1 or has_its_own_keras(newest)
        if had_a_graph and any(map(NEEDS_A_GRAPH.fullmatch, names)):
            return True
        if not has_its_own_keras(newest):
            return False
        if newest.is_version_1 and any(map(OF_A_GRAPH.search, names)):
            return True
        # The keras package trained in a graph, on TensorFlow 2 too. But its last release had today's keys for its logs.
        has_new_keys = newest.keras_numbers >= FIRST_KERAS_WITH_NEW_LOGS and "logs" in traits_of(self.program)
        has_eager_ops = not newest.is_version_1 and any(name.startswith("tf.") for name in names)
        return not (has_new_keys or has_eager_ops)

    def _target(self, use: ApiUse) -> str | None:
        if isinstance(use.meant, TensorFlowName):
            return self.twins.target(use.name, use.root, use.shape)
        return self.twins.member_target(use, use.meant)

    @property
    def switches(self) -> list[str]:
        """The functions to call after the import."""
        if self.has_graph_mode:
            return [f"{V1}.disable_v2_behavior"]
        return [f"{V1}.disable_v2_tensorshape", f"{V1}.disable_tensor_equality"] if self.has_v1_tensors else []

    def changes(self) -> list[str]:
        named = {"v1_names": self.has_v1_names, "graph_mode": self.has_graph_mode, "v1_tensors": self.has_v1_tensors}
        named |= {"keras_2": self.has_keras_2, "tf_slim": self.has_slim, "clipping": bool(self.clipping)}
        return [change for change, is_made in named.items() if is_made]

    def requirements(self) -> list[str]:
        """TensorFlow 1's summaries are ops, which need no TensorBoard. Keras 2's images need SciPy."""
        wanted = [package for package, has in ((TF_KERAS, self.has_keras_2), ("tf_slim", self.has_slim)) if has]
        wanted += ["scipy"] if self.has_keras_2 and self.program.uses_named("ImageDataGenerator") else []
        has_no_board = self.has_v1_names and not self.program.uses_named("TensorBoard")
        lacking = self.review.requirements
        needed = (one for one in lacking if not (has_no_board and one.startswith("tensorboard")))
        return list(dict.fromkeys([*map(self.installed.requirement, wanted), *needed]))

    def environment(self) -> dict[str, str]:
        return {LEGACY_KERAS: "1"} if self.has_keras_2 else {}

    @cached_property
    def kept(self) -> list[tuple[ComparedCall, dict[Setup, PreservingCall]]]:
        """How each call is to be written, for each release that gets to it. Like calls share one answer."""
        found, known = [], dict[object, dict[Setup, PreservingCall]]()
        for meant in calls_to_compare(self.program, self.uses):
            use, lookup = meant.use, meant.lookup
            target = self.twins.string_target(meant.call.name) if lookup else self.targets[use]
            if target is None:
                continue
            ignored = self._ignored_at(meant)
            is_unique = self.program.is_guarded(use) or may_have_two_kernel_sizes(use)
            like = use if is_unique else use.kind
            key = (like, meant.call, target, use.is_guess, lookup and lookup.is_in_place, ignored)
            if key not in known:
                setups = self.program.setups_reaching(use, self.setups)
                known[key] = {
                    setup: find_preserving_call(meant, setup, target, self.runtime, ignored) for setup in setups
                }
            found.append((meant, known[key]))
        return found

    def _ignored_at(self, meant: ComparedCall) -> tuple[str, ...]:
        module, ignored = meant.use.module, self.review.asked.ignored
        lines = (meant.use.line, module.line_of(meant.lookup.at) if meant.lookup else 0)
        return tuple(rule for rule in (DEFAULT, FORMULA) if catalog.is_ignored(rule, module, lines, ignored))

    def _is_not_silenced(self, fault: Fault) -> bool:
        return not catalog.is_silenced(fault, self.review.asked.ignored)

    @cached_property
    def doubts(self) -> list[Fault]:
        """The uses on whose meaning the releases do not agree."""
        distinct = {id(kept): kept for _, kept in self.kept}
        agreed = {key for key, kept in distinct.items() if len({one.comparison_key() for one in kept.values()}) == 1}
        unsettled = ((meant, kept) for meant, kept in self.kept if id(kept) not in agreed)
        found = [fault for meant, kept in unsettled if (fault := ambiguous_release_fault(meant, kept, self.runtime))]
        found += [fault for fault, setups in self._seeds if setups != self.setups and not fault.is_nondeterministic]
        found += [fault for fault in (*self._own_faults, *self._branches) if fault.is_release_dependent]
        flow = self.review.subject.flow
        return [fault for fault in found if self._is_not_silenced(fault) and not flow.is_dead(*fault.site)]

    @cached_property
    def _seeds(self) -> list[tuple[Fault, list[Setup]]]:
        found = seed_differences(self.program, self.setups, self.runtime)
        return [(seed_fault(self.program, site, drawn, setups), setups) for site, drawn, setups in found]

    @cached_property
    def _branches(self) -> list[Fault]:
        return list(
            filter(self._is_not_silenced, changed_branches(self.program, self.setups, self.runtime, self.has_v1_names))
        )

    @cached_property
    def _own_faults(self) -> list[Fault]:
        """Those of today that the route does nothing about by itself."""
        means = {
            CompatMeasure.TWINS: True,
            CompatMeasure.KERAS_2: self.has_keras_2,
            CompatMeasure.GRAPH_MODE: self.has_graph_mode,
        }
        means[CompatMeasure.V1_TENSORS] = self.has_graph_mode or self.has_v1_tensors
        return [fault for fault in self.review.faults_to_fix if not (fault.fixed_by and means[fault.fixed_by])]

    @cached_property
    def _faults(self) -> list[Fault]:
        mending = CompatEdits(self.review, self.twins, self.targets)
        found = [*mnist.faults_in(self.program), *mending.of_names(), *mending.of_meanings(self._newest_kept())]
        told = {fault.site for fault in found if not fault.remedy}
        found += [replace(fault) for fault in self._own_faults if fault.site not in told]
        found += [fault for fault, setups in self._seeds if self.written_for in setups or fault.is_nondeterministic]
        found += self._branches
        for fault in (fault for fault in found if fault.use and fault.use.is_guess and fault.message):
            fault.remedy = None
        return found

    def _newest_kept(self) -> Iterator[tuple[ComparedCall, PreservingCall]]:
        return ((meant, kept[self.written_for]) for meant, kept in self.kept)

    @property
    def edits(self) -> list[Fault]:
        return [fault for fault in self._faults if fault.remedy]

    @property
    def left(self) -> list[Fault]:
        return [fault for fault in self._faults if not fault.remedy and self._is_not_silenced(fault)]

    def needs_edits(self, module: Module) -> bool:
        """Else all that runs of it means the same as it stands, once the process has the route's switches."""
        flow = self.review.subject.flow
        live = {use for use in self.uses if use.module is module and not flow.is_dead(module, use.at)}
        if not live:
            return False
        if self.clipping and module in self.clipping.modules:
            return True
        if self.has_v1_names and self._may_hand_tensorflow_on(module):
            return True
        runs_first = module in flow.entries or any(not use.at.scope and use.arguments is not None for use in live)
        if runs_first and (self.switches or self.has_keras_2) and not self._has_its_switches(module):
            return True
        if any(fault.module is module and not flow.is_dead(*fault.site) for fault in self._own_faults):
            return True
        if any(self.twins.moved(use.name, "") != use.name or self.runtime.has(use.name) is False for use in live):
            return True
        as_written = partial(
            find_preserving_call, setup=self.written_for, runtime=self.runtime, ignored=self.review.asked.ignored
        )
        own = (meant for meant, _ in self.kept if meant.use in live and not meant.lookup)
        if any(as_written(meant, target=meant.call.name) != PreservingCall(meant.call.name) for meant in own):
            return True
        return any(fault.use in live and fault.message for fault in self._faults)

    def _may_hand_tensorflow_on(self, module: Module) -> bool:
        """As `from module import *` does."""
        project, others = self.program.project, self.program.modules
        starred = any(project.module_for(other, star.text) is module for other in others for star in other.stars)
        borrowing = {use.module for use in self.uses} - {use.module for use in self.uses if use.is_import}
        return starred and module in project.reached_from(borrowing)

    def _has_its_switches(self, module: Module) -> bool:
        called = {use.last_name for use in self.uses if use.module is module}
        has_switches = all(switch.rpartition(".")[2] in called for switch in self.switches)
        return has_switches and (not self.has_keras_2 or self.program.sets_legacy_keras(module))
