"""Which releases take a program as it stands, and the lines that force that."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import and_
from typing import NamedTuple

from tfindex.asking.check.code.guards import Reachability
from tfindex.asking.check.code.modules import StepRef
from tfindex.asking.check.code.program import TURNS_EAGER_ON, StepSite, UserProgram
from tfindex.asking.check.code.setups import FIRST_WITH_NEW_OPTIMIZERS, LAST_OF_KERAS_2, NEEDS_KERAS_2, Runtime, Setup
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import (
    MODEL,
    InferredTensor,
    Object,
    StringValue,
    TensorFlowName,
    UserDefinition,
    is_a,
)
from tfindex.asking.check.faults import Fault
from tfindex.common.history import installing
from tfindex.common.history.names import ROOTS, names_for
from tfindex.common.history.releases import (
    KERAS,
    TENSORFLOW,
    TF_KERAS,
    Release,
    every_release,
    release_mask,
    releases_in_mask,
    releases_of,
)
from tfindex.common.porting.lookup import facts_on_argument, lineage
from tfindex.making.extract.facts import place_of
from tfindex.making.extract.python.facts import MODULE

OF_SESSION_CODE = ("Session", "InteractiveSession", "placeholder")
IGNORED_BY_KERAS_2 = "(lr=)"  # Its new optimizers only warn of it.
MODEL_KEYWORDS = ("inputs", "outputs", "name")  # A model hands its `**kwargs` to the class that takes these.
_TAKING: dict[object, int] = {}  # The releases that take each kind of use.


@dataclass(eq=False)
class ReleaseConstraint:
    package: str  # tensorflow or keras.
    releases: int
    name: str  # For a saved model, its path.
    place: int = 0  # In the module of the first site.
    sites: list[StepSite] = field(default_factory=list)

    def is_met_by(self, setup: Setup) -> bool:
        release = setup.tensorflow if self.package == TENSORFLOW else setup.keras
        return release is None or bool(self.releases & release.bit)

    def runs_on_setup(self, setup: Setup) -> bool:
        """It runs there, if perhaps not as it was meant."""
        return self.is_met_by(setup) or (self.name.endswith(IGNORED_BY_KERAS_2) and _ignores_old_keywords(setup))


class UseConstraint(NamedTuple):
    """Of one use."""

    package: str
    releases: int
    name: str


def constraints_of(program: UserProgram, faults: Iterable[Fault], excused: set[StepSite]) -> list[ReleaseConstraint]:
    """One for each name and set of releases."""
    found: dict[UseConstraint, ReleaseConstraint] = {}

    def add(need: UseConstraint, site: StepSite, place: int) -> None:
        if (need.releases != every_release(need.package) or need.package == KERAS) and site not in excused:
            found.setdefault(need, ReleaseConstraint(*need, place)).sites.append(site)

    known: dict[object, list[UseConstraint]] = {}
    for use in program.every_use:
        key = use if use.is_import else (use.name, type(use.meant), use.shape)
        if key not in known:
            known[key] = list(needs_of(use, program.is_legacy_keras))
        for need in known[key]:
            add(_relax_for_guards(program, use, need), StepSite(use.module, use.at), use.start)
    for fault in (fault for fault in faults if not fault.is_repeat):
        add(UseConstraint(TENSORFLOW, release_mask(TENSORFLOW, fault.tensorflow), fault.name), fault.site, fault.place)
        if program.evaluation.keras == "keras":
            add(UseConstraint(KERAS, release_mask(KERAS, fault.keras), fault.name), fault.site, fault.place)
    for module in (module for module in program.modules if module.python_2_line):
        need = UseConstraint(TENSORFLOW, installing.with_python("2.7"), "Python 2")
        add(need, StepSite(module, StepRef(MODULE, 0)), place_of(module.python_2_line or 1, 1))
    for site in _eager_idioms(program):
        add(UseConstraint(TENSORFLOW, release_mask(TENSORFLOW, "2.0-"), "eager execution"), site, site.step.place)
    for site in _pre_absl_flag_sites(program):
        add(
            UseConstraint(TENSORFLOW, release_mask(TENSORFLOW, "-1.4"), f"FLAGS.{site.step.text}"),
            site,
            site.step.place,
        )
    return list(found.values())


def _pre_absl_flag_sites(program: UserProgram) -> list[StepSite]:
    """Until absl took over in 1.5, FLAGS took any attribute, and had `_parse_flags`."""
    defining = [use for use in program.every_use if use.last_name.startswith("DEFINE_") and use.arguments]
    names = [program.value(use, use.argument("flag_name", 0)) for use in defining]
    if not names or not all(isinstance(name, StringValue) and name.is_whole for name in names):
        return []
    defined = {name.ending for name in names if isinstance(name, StringValue)}
    stores = (StepSite(module, at) for module in program.modules for at in module.stores)
    sites = [*(site for site in stores if site.step.text not in defined), *program.attributes_named("_parse_flags")]
    holders = ((site, program.evaluation.operand(*site)) for site in sites)
    return [
        site for site, holder in holders if isinstance(holder, TensorFlowName) and holder.name.endswith("flags.FLAGS")
    ]


def _relax_for_guards(program: UserProgram, use: ApiUse, need: UseConstraint) -> UseConstraint:
    """A release that a guard keeps from the use has no need of it."""
    if not program.is_guarded(use):
        return need
    if program.guards.catches_bad_arguments(use.module, use.at):
        return need._replace(releases=every_release(need.package))
    lacking = releases_in_mask(need.package, ~need.releases)
    spared = (one.bit for one in lacking if program.reach(use, Runtime(_usual_setup(one))) < Reachability.JUDGED)
    return need._replace(releases=need.releases | sum(spared))


@cache
def _usual_setup(release: Release) -> Setup:
    if release.package == KERAS:
        return Setup(installing.tensorflows_for(release)[-1], release)
    return Setup(release, next(reversed(installing.keras_for(release)), None))


def _eager_idioms(program: UserProgram) -> list[StepSite]:
    """What relies on eager execution being on from the start, as it is from 2.0."""
    if program.uses_named(*TURNS_EAGER_ON, "py_function"):
        return []
    sites = [site for name in ("float", "int") for site in program.foreign.get(f"builtins.{name}", ())]
    calls = [StepSite(module, module.calls[at]) for module, at in sites if at in module.calls]
    idioms = [call for call in calls if isinstance(program.evaluation.operand(*call, -1), InferredTensor)]
    if "torch" not in {name.partition(".")[0] for name in program.foreign}:
        methods = [site for site in program.attributes_named("numpy") if site.at in site.module.calls]
        idioms += [site for site in methods if not isinstance(program.evaluation.value(*site), UserDefinition)]
    if not program.uses_named(*OF_SESSION_CODE):
        idioms += [StepSite(use.module, use.at) for use in program.uses_named("GradientTape")]
    return [site for site in idioms if not program.guards.is_about_releases(*site)]


def needs_of(use: ApiUse, is_legacy_keras: bool = False) -> Iterator[UseConstraint]:
    root = use.name.partition(".")[0]
    if root not in ROOTS:
        yield from (
            UseConstraint(TENSORFLOW, one.tensorflows, root) for one in installing.companions() if one.module == root
        )
        return
    name, package = use.name, ROOTS[root]
    if isinstance(use.meant, Object):
        sequential = f"{name.partition('keras')[0]}keras.models.Sequential.{use.meant.member}"
        name = sequential if is_a(use.meant, MODEL) and not names_for(name).releases(name) else name
    bits = [(names_for(name).reach(name), _releases_with_name(name, isinstance(use.meant, TensorFlowName)))]
    if isinstance(use.meant, Object) and use.arguments is None:
        return
    if use.is_import and name.startswith("tf.examples.tutorials.") and not use.module.step(use.at).member:
        bits.append((f"import {use.written}", release_mask(TENSORFLOW, "-1.14")))  # In 1.15, only `from` finds these.
    bits += [(f"{name.rpartition('.')[2]}({keyword}=)", releases_taking(name, keyword)) for keyword in use.keywords]
    if use.arguments is not None:
        bits.append((f"{name}()", _callable(name)))
    if use.positional:
        bits.append((f"{name} with positional arguments", _taking_positional(name)))
    for what, releases in bits:
        if package == TF_KERAS:
            releases = sum(installing.tensorflows_for(one)[0].bit for one in releases_in_mask(TF_KERAS, releases))
        elif is_legacy_keras and package == TENSORFLOW and NEEDS_KERAS_2.match(name):
            releases |= release_mask(TENSORFLOW, "2.16-") if releases & release_mask(TENSORFLOW, LAST_OF_KERAS_2) else 0
        yield UseConstraint(KERAS if package == KERAS else TENSORFLOW, releases, what)


def _ignores_old_keywords(setup: Setup) -> bool:
    return setup.keras_numbers >= FIRST_WITH_NEW_OPTIMIZERS and not setup.has_keras_3


def effective_setup(use: ApiUse, setup: Setup) -> Setup:
    """Returns `setup`, moved back to the last release that accepts this use if its own release does not.

    One project may mix code of several ages.
    """
    if "lr" in use.keywords and _ignores_old_keywords(setup):
        return setup
    if (key := use.kind) not in _TAKING:
        needs = [need for need in needs_of(use) if need.releases]
        _TAKING[key] = reduce(and_, (need.releases for need in needs), -1)
    release = setup.release_of(use.name)
    if release is None or release.package == TF_KERAS or _TAKING[key] & release.bit:
        return setup
    earlier = releases_in_mask(release.package, _TAKING[key] & (release.bit - 1))
    return setup._replace(**{release.package: earlier[-1]}) if earlier else setup


@cache
def _releases_with_name(name: str, is_static: bool) -> int:
    """Returns the mask of releases that may have the name.

    An instance attribute that is not a method counts as present in all, since the history does not list those.
    """
    names = names_for(name)
    if is_static or any(entry.kind == "method" for entry in names.meanings(name)):
        return names.may_have(name)
    return every_release(names.package)


@cache
def _callable(name: str) -> int:
    names = names_for(name)
    return every_release(names.package) & ~sum(one.releases for one in names.meanings(name) if one.kind == "module")


@cache
def releases_taking(name: str, keyword: str) -> int:
    """Returns the mask of releases that may accept this keyword.

    If none lists it, all count, since it may go through `**kwargs`.
    """
    names = names_for(name)
    entries, every = names.meanings(name), every_release(names.package)
    taking = sum(names.keywords(entry).get(keyword, 0) for entry in entries)
    if not taking:
        return every
    facts = facts_on_argument(name, keyword, None, any_new=True)
    for entry in entries if not facts else ():
        is_strict = "keras" in name and bool(entry.defaults())  # Keras refuses the unknown, despite `**kwargs`.
        is_strict = is_strict and not (keyword in MODEL_KEYWORDS and MODEL in lineage(name))
        taking |= entry.releases if "**" in entry.parameters and not is_strict else 0
    until = next((fact.until for fact in facts if fact.until), None)
    if until and ".legacy." not in name and ".compat.v1." not in name:
        taking &= 0 if names.package == TF_KERAS else release_mask(names.package, "-" + until)
    return taking | (every & ~names.releases(name))


@cache
def _taking_positional(name: str) -> int:
    """TensorFlow 1 put `_sentinel` first where it had changed the order, to force keywords."""
    names = names_for(name)
    refusing = sum(entry.releases for entry in names.meanings(name) if entry.positional()[:1] == ["_sentinel"])
    return every_release(names.package) & ~refusing


def setups_for(constraints: list[ReleaseConstraint]) -> list[Setup]:
    """Oldest first."""
    if all(constraint.package != KERAS for constraint in constraints):
        return [Setup(release, None) for release in releases_of(TENSORFLOW)]
    return _pairs()


@cache
def _pairs() -> list[Setup]:
    return [Setup(release, keras) for release in releases_of(TENSORFLOW) for keras in installing.keras_for(release)]


def nearest(constraints: list[ReleaseConstraint], setups: list[Setup]) -> list[Setup]:
    """Those that meet all of them or, failing that, the most."""
    alike = defaultdict(list)
    for constraint in constraints:
        alike[constraint.package, constraint.releases].append(constraint)
    misses = {setup: sum(len(some) for some in alike.values() if not some[0].is_met_by(setup)) for setup in setups}
    fewest = min(misses.values())
    return [setup for setup, count in misses.items() if count == fewest]
