"""Whether a program's seeds still give the random numbers that they gave."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.setups import Runtime, Setup, under_v1
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.dating.behaviour_changes import letters_of, source_columns, target_columns
from tfindex.common.history.twins import entry_in
from tfindex.common.porting import meanings
from tfindex.common.porting.meanings import EVERY_SEED, OF_KERAS, OF_NUMPY, OF_TENSORFLOW
from tfindex.making.extract.python import facts as kinds

SEED = "changed-seed"
RANDOM_OP = re.compile(r".*\.(random[._]\w+|truncated_normal|dropout|multinomial)")
RANDOM_LAYER = re.compile(r".*keras\.layers\..*(Dropout\w*|GaussianNoise|Random\w+)")
RANDOM_INITIALIZER = re.compile(r"(?i).*(random|normal|uniform|orthogonal|variance_?scaling|xavier).*")
RANDOM_BY_DEFAULT = ("kernel_initializer", "embeddings_initializer", "recurrent_initializer", "weights_initializer")
SETS_WEIGHTS = ("set_weights", "load_weights")
# The aspects of the table, with what a user would call them.
DRAWS = {
    "first weights": "first weights",
    "tf.layers": "first weights",
    "variables": "first weights",
    "random ops": "random numbers",
    "dropout": "dropout masks",
    "shuffling": "order of samples",
    "datasets": "order of samples",
}


class SeedDifference(NamedTuple):
    site: StepSite
    drawn: str
    setups: list[Setup]


def _seeders(program: UserProgram) -> dict[str, StepSite]:
    uses = program.uses_named("set_random_seed", "set_seed")
    found = {OF_KERAS if "keras" in use.name else OF_TENSORFLOW: StepSite(use.module, use.at) for use in reversed(uses)}
    of_numpy = [site for site in program.foreign.get(OF_NUMPY, ()) if site.at in site.module.calls]
    return found | {OF_NUMPY: of_numpy[0]} if of_numpy else found


def _has_random_weights(use: ApiUse, keywords: tuple[str, ...]) -> bool:
    entry = entry_in(use.name, -1)
    for keyword in (keyword for keyword in keywords if entry and keyword in entry.defaults()):
        given = use.argument(keyword)
        words = [use.module.step(part).text for part in use.module.parts_of(given)] if given else ["random"]
        if "weights" not in use.keywords and any(map(RANDOM_INITIALIZER.fullmatch, words)):
            return True
    return False


def _draws(program: UserProgram) -> Iterator[str]:
    """The aspects that the program has."""
    calls = [use for use in program.uses if use.arguments is not None and "seed" not in use.keywords]
    trains = bool(program.attributes_named("fit", "fit_generator", "train_on_batch"))
    for use in calls:
        if _has_random_weights(use, RANDOM_BY_DEFAULT) and not program.attributes_named(*SETS_WEIGHTS):
            yield "first weights" if "keras" in use.name else "tf.layers"
        elif use.last_name == "get_variable" and _has_random_weights(use, ("initializer",)):
            yield "variables"
        elif RANDOM_LAYER.fullmatch(use.name) and trains:
            yield "dropout"
        elif RANDOM_OP.fullmatch(use.name) and "seed" not in use.last_name and "initializer" not in use.name:
            yield "random ops"
        elif use.last_name == "shuffle":
            yield "datasets"
        elif use.last_name == "fit" and not _is_false(use, "shuffle"):
            yield "shuffling"


def _is_false(use: ApiUse, keyword: str) -> bool:
    given = use.argument(keyword)
    step = given and use.module.step(use.module.origin(given))
    return step is not None and (step.kind, step.text) == (kinds.LITERAL, "False")


def seed_differences(program: UserProgram, setups: list[Setup], runtime: Runtime) -> list[SeedDifference]:
    """One at most. Numbers that its seeds did not settle on the old release were no result."""
    seeders = _seeders(program)
    if not seeders:
        return []
    seeder = OF_KERAS if OF_KERAS in seeders else EVERY_SEED if len(seeders) > 1 else next(iter(seeders))
    outcomes = {outcome.aspect: outcome for outcome in meanings.table().outcomes.get(seeder, ())}
    keras = program.evaluation.keras or "tf.keras"
    for aspect in (aspect for aspect in dict.fromkeys(_draws(program)) if aspect in outcomes):
        name = f"{keras}.Model" if aspect in ("first weights", "dropout", "shuffling") else "tf.random"
        differing = []
        for setup in setups:
            target = name.replace("keras", "tf_keras") if keras == "keras" and runtime.is_legacy_keras else name
            target = under_v1(target) if runtime.is_graph_mode and setup.is_version_1 else target
            was = letters_of(outcomes[aspect], source_columns(name, setup)) - {meanings.RAISED, meanings.BY_CHANCE}
            if was - letters_of(outcomes[aspect], target_columns(target, setup, runtime)):
                differing.append(setup)
        if differing:
            return [SeedDifference(next(iter(seeders.values())), DRAWS[aspect], differing)]
    return []
