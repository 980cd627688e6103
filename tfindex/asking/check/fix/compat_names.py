"""The names that old names have in the compat route."""

import re
from collections.abc import Iterator
from functools import cache

from tfindex.asking.check.code.setups import FIRST_WITH_NEW_OPTIMIZERS, LAST_OF_KERAS_2, NOT_IN_V1, V1, Runtime, Setup
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import MODEL, Object, is_a
from tfindex.asking.check.dating.sources import has_its_own_keras
from tfindex.asking.check.fix.rewrites import rewrite_of
from tfindex.common.history.names import ROOTS, names_for
from tfindex.common.history.releases import KERAS, numbers_of, release_named
from tfindex.common.history.twins import aliases_in_history, entry_in
from tfindex.common.porting.facts import CallShape, compat_facts, name_facts, under_tf
from tfindex.common.porting.lookup import lineage

OPTIMIZER = re.compile(r"(tf\.keras|tf_keras|tf)\.optimizers\.(Ada\w+|Ftrl|Nadam|RMSprop|SGD|Optimizer)")
PRIVATE_KERAS = re.compile(r"tf\.(python|contrib)\.keras(\.(_impl|api|python)\.keras)?\b")
FLAGS = re.compile(r"tf\.(app\.)?flags\b")  # absl's, whose names the history does not list.
FIRST_WITH_KERAS_APART = (2, 6)
TFE = "tf.contrib.eager.python.tfe"


class CompatNames:
    """With `has_v1_names`, `tf` comes to stand for `tf.compat.v1`."""

    def __init__(self, written_for: Setup, runtime: Runtime, has_v1_names: bool, trains: bool) -> None:
        self.written_for, self.runtime, self.has_v1_names, self.trains = written_for, runtime, has_v1_names, trains
        self.target = cache(self._target)

    def moved(self, name: str, root: str) -> str:
        """Its spelling once the import of `root` has been changed."""
        if name.startswith("keras"):
            return "tf_" + name if self.runtime.is_legacy_keras and self.runtime.setup.has_keras_3 else name
        is_moved = self.has_v1_names and root.partition(".")[0] == "tf" and not NOT_IN_V1.match(root)
        return V1 + name[2:] if is_moved else name

    def rebased(self, name: str) -> str | None:
        return self.target(name, name, None) if name.partition(".")[0] in ROOTS else name

    def _target(self, name: str, root: str, call: CallShape | None) -> str | None:
        is_the_public_one = numbers_of(self.written_for.tensorflow.name) < FIRST_WITH_KERAS_APART or "contrib" in name
        if PRIVATE_KERAS.match(name) and (is_the_public_one or self.trains):
            public = PRIVATE_KERAS.sub("keras", name)
            found = self.target(public, public, call)
            return found and self._under_tf(found)
        if FLAGS.match(name):
            return V1 + name[2:]
        name = name.replace(TFE, "tf.contrib.eager")
        for fact in compat_facts().get(name, ()):
            if ".python." in fact.old + fact.new and fact.keeps and fact.keeps.allows(call):
                return fact.new  # The history does not list what private modules hold.
        known = names_for(name).reach(name)
        rest = name.removeprefix(known)
        if rest and not rest.startswith("._") and all(one.kind == "module" for one in names_for(name).meanings(known)):
            return self.moved(name, root) if "flags" in known else None
        for candidate in self._candidates(known, root, None if rest else call):
            if candidate.startswith("tf_slim") or self.runtime.entry(candidate):
                return self._legacy_optimizer_if_needed(candidate) + rest
        return None

    def _under_tf(self, name: str) -> str:
        name = re.sub(r"^(tf_)?keras\b", "tf.keras", name)
        return self.moved(name, name) if self.runtime.entry(self.moved(name, name)) else name

    def _candidates(self, name: str, root: str, call: CallShape | None) -> Iterator[str]:
        own = self.moved(name, root)
        entry = self.runtime.entry(own)
        if not (call and entry and entry.kind == "module"):  # Keras 2.9 has a module `adam`, where 2.3 had a class.
            yield own
        if rewrite := rewrite_of(name, call):
            yield self.moved(rewrite.target, rewrite.target)
        twins = [*aliases_in_history(name, self.written_for.bits_for(name)), *aliases_in_history(name)]
        for spelling in (name, *twins):
            facts = [*compat_facts().get(under_tf(spelling), ()), *name_facts().get(under_tf(spelling), ())]
            for fact in (fact for fact in facts if fact.keeps and fact.keeps.allows(call)):
                yield fact.new if fact.new.startswith((V1, "tf_slim")) else self.moved(fact.new, fact.new)
        yield from (self.moved(twin, twin) for twin in twins if not twin.startswith("tf.compat.v2"))
        for spelling in (name, *twins):
            yield V1 + under_tf(spelling)[2:]
        yield name

    def _legacy_optimizer_if_needed(self, name: str) -> str:
        """Returns the legacy optimizer's name, if there is one, for code older than 2.11 or in graph mode.

        The new optimizers ignore `lr`, reject `decay` and need eager execution.
        """
        is_older = self.written_for.keras_numbers < FIRST_WITH_NEW_OPTIMIZERS
        legacy = legacy_twin(name) if is_older or self.runtime.is_graph_mode else None
        return legacy if legacy and self.runtime.entry(legacy) else name

    def string_target(self, name: str) -> str:
        """What Keras finds for the string that stood for `name`. In graph mode, that is TensorFlow 1's class."""
        if self.runtime.is_graph_mode and (self.written_for.is_version_1 or has_its_own_keras(self.written_for)):
            return f"{V1}.keras{name.partition('keras')[2]}"
        return self.moved(name.replace(V1, "tf"), "")

    def written_out(self, target: str, name: str) -> str:
        """A class that takes the place of a string is spelt from the package that the code has imported."""
        legacy = legacy_twin(self.moved(name, "")) if name.startswith("keras") and target.startswith(V1) else None
        return legacy or target

    def member_target(self, use: ApiUse, meant: Object) -> str | None:
        cls = self.target(meant.cls, meant.cls, None) or meant.cls
        name = f"{cls}.{meant.member}"
        spellings = [use.name, "keras.models.Sequential." + use.written] if is_a(meant, MODEL) else [use.name]
        releases = {one: self.written_for.release_of(one) or release_named(KERAS, LAST_OF_KERAS_2) for one in spellings}
        earlier = (entry_in(one, 2 * release.bit - 1) for one, release in releases.items() if release)
        was_a_method = any(entry and entry.kind == "method" for entry in earlier)
        if use.arguments is None or not was_a_method or not self.runtime.entry(cls) or self.runtime.entry(name):
            return name
        if rewrite := rewrite_of(use.name, use.shape):
            return cls + rewrite.target
        facts = (fact for owner in lineage(meant.cls) for fact in name_facts().get(f"{owner}.{meant.member}", ()))
        kept = (fact.new.rpartition(".")[2] for fact in facts if fact.keeps and fact.keeps.allows(use.shape))
        return next((f"{cls}.{member}" for member in kept), None)


def legacy_twin(name: str) -> str | None:
    found = OPTIMIZER.fullmatch(name)
    return found and f"{'tf.keras' if found[1] == 'tf' else found[1]}.optimizers.legacy.{found[2]}"
