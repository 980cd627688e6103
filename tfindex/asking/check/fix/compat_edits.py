"""The edit of each use in the compat route. A fault with no remedy is what would still fail or differ."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from tfindex.asking.check.code.guards import Reachability
from tfindex.asking.check.code.setups import V1, Runtime
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import TensorFlowName
from tfindex.asking.check.dating.behaviour_changes import DEFAULT
from tfindex.asking.check.dating.compared_calls import ComparedCall
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import Fault, fault_of, keyword_fault
from tfindex.asking.check.fix.compat_names import CompatNames
from tfindex.asking.check.fix.preserving_calls import PreservingCall
from tfindex.asking.check.fix.rewrites import rewrite_of
from tfindex.asking.check.review import Review
from tfindex.asking.check.rules.calls import shift_fault, two_kernel_sizes_fault
from tfindex.asking.check.rules.changed import fault_of_meaning, in_words
from tfindex.common.history.names import NameRecord, names_for
from tfindex.common.history.twins import entry_in
from tfindex.common.porting.facts import compat_facts, under_tf
from tfindex.common.porting.lookup import facts_on_argument

RACE = "The old optimizer often counted one extra step. The difference becomes smaller during training."


class CompatEdits:
    """A fault with no message only gives a name its new spelling."""

    def __init__(self, review: Review, twins: CompatNames, targets: dict[ApiUse, str | None]) -> None:
        self.review, self.program, self.twins, self.targets = review, review.program, twins, targets
        self.today = {(fault.module, fault.place): fault for fault in reversed(review.code_faults) if fault.fails}

    def of_names(self) -> Iterator[Fault]:
        for use, target in self.targets.items():
            if target is None:
                yield from self._with_no_twin(use)
                continue
            if target == use.name and ".python." in target and (same := self.today.get((use.module, use.start))):
                yield replace(same, remedy=None)  # A private name that has gone.
                continue
            is_renamed = not isinstance(use.meant, TensorFlowName) and target.rpartition(".")[2] != use.written
            fault = fault_of(use, "missing", "", partial(_mend, use=use, target=target))
            yield self._advised(fault, "missing-name") if is_renamed else fault
            if use.arguments and not _is_known_safe_call(use) and (now := self.twins.runtime.entry(target)):
                yield from (self._advised(one, "unknown-argument") for one in _keyword_faults(use, now))

    def _advised(self, fault: Fault, rule: str) -> Fault:
        """It takes the advice that it has in a port."""
        fault.rule, fault.message = rule, fault.message or f"{fault.name} no longer exists."
        if same := self.today.get((fault.module, fault.place)):
            fault.name, fault.written, fault.message, fault.rule = same.name, same.written, same.message, same.rule
        return fault

    def _with_no_twin(self, use: ApiUse) -> Iterator[Fault]:
        old = Runtime(self.twins.written_for)
        if self.program.reach(use, old) is Reachability.UNSURE and not old.has(use.name):
            return
        is_a_module = (entry := entry_in(use.name, -1)) is not None and entry.kind == "module"
        is_an_alias = is_a_module and not use.is_import and use not in self.program.passed_modules
        if (use.is_import or is_an_alias) and self._is_removable_import(use):
            if is_an_alias:  # As in `tfe = tf.contrib.eager`.
                target = self.twins.rebased(use.root) or V1
                yield fault_of(use, "missing", "", partial(Editor.rename, use=use, target=target))
            return
        fault = fault_of(
            use, "missing", f"{names_for(use.name).reach(use.name)} has no replacement that gives the same result."
        )
        fault.is_repeat = use.is_import and use.name in self._used_roots
        yield self._advised(fault, "missing-name")

    @cached_property
    def _used_roots(self) -> set[str]:
        flow = self.review.subject.flow
        return {use.root for use in self.targets if not (use.is_import or flow.is_dead(use.module, use.at))}

    @cached_property
    def _names_without_equivalent(self) -> set[str]:
        return {use.name for use, target in self.targets.items() if target is None and not use.is_import}

    def _is_removable_import(self, use: ApiUse) -> bool:
        """An import whose uses all have twins, or that has no use, can go."""
        is_used_itself = use.is_import and use.name in self._names_without_equivalent
        return not is_used_itself and not any(
            name.startswith(use.name + ".") for name in self._names_without_equivalent
        )

    def of_meanings(self, calls: Iterable[tuple[ComparedCall, PreservingCall]]) -> Iterator[Fault]:
        for meant, kept in calls:
            use, pins = meant.use, dict(kept.pins)
            if kept.left:
                yield fault_of_meaning(meant, kept.left[0].rule, in_words(list(kept.left), [self.twins.written_for]))
                continue
            for one in kept.by_chance[:1]:
                fault = fault_of_meaning(meant, one.rule, f"{in_words([one], [self.twins.written_for])} {RACE}")
                fault.is_nondeterministic = True
                yield fault
            pinned = fault_of_meaning(meant, DEFAULT, f"{meant.call.name} must be rewritten to give the same result.")
            if meant.lookup and (pins or kept.target != self.twins.string_target(meant.call.name)):
                name = self.twins.written_out(kept.target, meant.call.name)
                pinned.remedy = partial(Editor.replace_string_by_a_call, at=meant.lookup.at, name=name, values=pins)
                yield pinned
            elif not meant.lookup:
                yield from self._of_a_call(use, kept, pinned)

    def _of_a_call(self, use: ApiUse, kept: PreservingCall, pinned: Fault) -> Iterator[Fault]:
        if kept.target != self.targets[use]:
            yield fault_of(use, "changed", "", partial(Editor.rename, use=use, target=kept.target))
        if kept.has_two_kernel_sizes:
            yield self._named(two_kernel_sizes_fault(use, "changed"), "kernel-size")
        if kept.shift and not _is_known_safe_call(use) and (now := self.twins.runtime.entry(kept.target)):
            yield self._named(shift_fault(use, kept.shift, now), "moved-argument")
        if kept.pins:
            pinned.remedy = partial(Editor.add_keywords, use=use, values=dict(kept.pins))
            yield pinned

    @staticmethod
    def _named(fault: Fault, rule: str) -> Fault:
        fault.rule = rule
        return fault


def _keyword_faults(use: ApiUse, now: NameRecord) -> Iterator[Fault]:
    taken, is_open = names_for(now.name).keywords(now), "**" in now.parameters
    for keyword in (keyword for keyword in use.keywords if keyword.isidentifier() and keyword not in taken):
        # A class that reads its arguments out of `**kwargs`, as Model does, lists no new name either.
        own = (one for one in facts_on_argument(use.name, keyword, now, any_new=is_open) if one.old != "*")
        fact = next(iter(facts_on_argument(use.name, keyword, now)), None) or next(own, None)
        fault = keyword_fault(use, keyword, f"{now.name} has no argument {keyword}.")
        if fact and fact.keeps and fact.new:
            fault.remedy = partial(Editor.rename_keyword, use=use, old=keyword, new=fact.new)
        elif fact and fact.keeps:
            fault.remedy = partial(Editor.drop_keyword, use=use, keyword=keyword)
        was_taken = any(keyword in names_for(use.name).keywords(e) for e in names_for(use.name).meanings(use.name))
        if fault.remedy or not is_open or (fact and was_taken):
            yield fault


def _is_known_safe_call(use: ApiUse) -> bool:
    """A rewrite or a fact says that this very call keeps its result, whatever the parameters are called now."""
    facts = compat_facts().get(under_tf(use.name), ())
    bounded = (fact.keeps for fact in facts if fact.keeps and fact.keeps.most_positional is not None)
    return bool(rewrite_of(use.name, use.shape)) or any(keeps.allows(use.shape) for keeps in bounded)


def _mend(editor: Editor, use: ApiUse, target: str) -> None:
    last = target.rpartition(".")[2]
    if isinstance(use.meant, TensorFlowName):
        editor.rename(use, target)
    elif last != use.written:
        editor.rename_last_name(use.at, last)
    if (rewrite := rewrite_of(use.name, use.shape)) and rewrite.target.endswith("." + last):
        rewrite.edit(editor, use)
