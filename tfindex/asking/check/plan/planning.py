"""Puts the plan together."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.dating.constraints import ReleaseConstraint
from tfindex.asking.check.dating.declared import PYTHON, allows, declared_by, package_of
from tfindex.asking.check.dating.folders import is_a_package, is_shared
from tfindex.asking.check.dating.requirements import DeclaredRequirement
from tfindex.asking.check.dating.sources import FromOption
from tfindex.asking.check.plan import neighbours
from tfindex.asking.check.plan.answers import Plan, Reason
from tfindex.asking.check.plan.choosing import ReleaseChoice, ReleaseEvidence, choose
from tfindex.asking.check.plan.collect_requirements import RequirementCollector, readable_by_uv
from tfindex.asking.check.plan.days import DateEvidence, clues_in
from tfindex.asking.check.plan.imports import (
    STANDARD,
    ThirdPartyImport,
    imports_of,
    sign_of_python_2,
    third_party_imports,
)
from tfindex.asking.check.plan.survey import Survey, constraints_in
from tfindex.common.history import installing
from tfindex.common.history.installing import PYTHON_2
from tfindex.common.history.releases import KERAS, TENSORFLOW, Release, numbers_of, release_mask, releases_of
from tfindex.making.environments.recipe import (
    COMPILED_FOR_TENSORFLOW,
    Firmness,
    Recipe,
    WantedPackage,
    versions_of,
    without_password,
)

MOST_DAYS_AFTER_A_RELEASE = 365  # A later commit to old code is likely a small repair, made with the old packages.


@dataclass
class PlanOptions:
    """What the user asks for, and what `check` knows beyond the project's code."""

    given: FromOption = field(default_factory=FromOption)
    day: str | None = None
    packages: Sequence[DeclaredRequirement] = ()
    preferred: Collection[Release] = ()
    of_models: Sequence[ReleaseConstraint] = ()


@dataclass
class PlanWithRecipe:
    plan: Plan
    setup: Setup
    recipe: Recipe
    names: dict[str, str | None]  # That must import, each with its distribution if that is known.
    other_release: str | None  # To try if the script fails.
    is_of_the_code_alone: bool  # Without what `check` adds, the release would be the same.


def plan_for(survey: Survey, wishes: PlanOptions) -> PlanWithRecipe:
    taken, platform = third_party_imports(survey), installing.this_platform()
    evidence = _evidence(survey, taken, wishes, platform)
    evidence.python, why_that_python = _the_only_python(evidence, taken, wishes)
    python, choice = evidence.python, choose(evidence)
    wants = RequirementCollector(survey, taken, choice.setup, platform)
    gathered = wants.gather(list(wishes.packages), choice.clues, python)
    day, why_that_day = (wishes.day, "You chose this.") if wishes.day else _day_for(choice, gathered)
    if python != PYTHON_2:
        gathered = [readable_by_uv(want, day) for want in gathered]
    if python:
        pythons = [python] if python in installing.every_python_of(choice.setup.tensorflow).get(platform, ()) else []
    else:
        pythons, why_that_python = _pythons(survey, choice.setup, gathered, day, platform)
    recipe = _recipe(choice.setup, pythons, day, gathered)
    certain = [one for one in taken if one.is_reached and not one.is_guarded and one.root not in STANDARD]
    environment = _environment(survey)
    settings = [installing.setting_line(name, value) for name, value in environment.items()]
    plan = Plan(
        folder=str(survey.folder or ""),
        release=choice.setup.tensorflow.name,
        keras=choice.setup.keras and choice.setup.keras.name,
        python=pythons,
        date=day,
        packages=[without_password(want.requirement) for want in recipe.wants],
        requirements=[without_password(one) for one in recipe.for_pip()],
        reasons=[
            *(Reason(TENSORFLOW, text) for text in choice.reasons),
            Reason(PYTHON, why_that_python),
            Reason("date", why_that_day),
        ],
        environment=environment,
        unknown_imports=sorted({one.root for one in certain if not wants.distribution_of(one)} - {KERAS}),
        still_failing=list(dict.fromkeys(one.name for one in evidence.needed if not one.runs_on_setup(choice.setup))),
        commands=[*recipe.commands(pythons[0] if pythons else choice.setup.tensorflow.python), *settings],
        warnings=[
            *wants.notes,
            *(
                without_password(f"{survey.shown(path)} {said}.")
                for path, said in survey.declaring_files.items()
                if said
            ),
        ],
    )
    # The history has told which of TensorFlow's own names are there.
    names = {one.root if one.root == TENSORFLOW else one.name: wants.distribution_of(one) for one in certain}
    of_the_code = [one for one in evidence.needed if one not in wishes.of_models]
    by_itself = choose(replace(evidence, needed=of_the_code, preferred=())) if wishes.preferred else choice
    return PlanWithRecipe(
        plan=plan,
        setup=choice.setup,
        recipe=recipe,
        names=dict(sorted(names.items())),
        other_release=choice.other and choice.other.name,
        is_of_the_code_alone=by_itself.setup == choice.setup,
    )


def _the_only_python(
    evidence: ReleaseEvidence, taken: list[ThirdPartyImport], wishes: PlanOptions
) -> tuple[str | None, str]:
    for given in (one for one in wishes.packages if one.name == PYTHON):
        return ".".join(map(str, numbers_of(given.versions))), "You chose this."
    old = installing.with_python(PYTHON_2)
    is_too_new = any(one.package == TENSORFLOW and one.releases and not one.releases & old for one in evidence.needed)
    declared_ones = (one for one in evidence.declared if one.package == TENSORFLOW)
    is_too_new |= any(not release_mask(TENSORFLOW, ",".join(one.releases)) & old for one in declared_ones)
    is_too_new |= any(one.name == PYTHON and not allows(one.versions, PYTHON_2) for one in evidence.survey.stated)
    sign = sign_of_python_2(evidence.survey, taken, ignore_old_builtins=is_too_new)
    return (PYTHON_2, sign + ".") if sign else (None, "")


def _evidence(survey: Survey, taken: list[ThirdPartyImport], wishes: PlanOptions, platform: str) -> ReleaseEvidence:
    declared = {one.package: one for one in reversed(list(filter(None, map(declared_by, survey.stated))))}
    clues = clues_in(survey, taken)
    if wishes.day:
        asked = DateEvidence(wishes.day, f"It was the newest suitable release on {wishes.day}.")
        clues = [asked, *(clue for clue in clues if clue.first_without and clue.day >= wishes.day)]
    is_declared = any(package_of(one) == KERAS for one in survey.stated)
    is_used = any(one.root == KERAS for one in taken) or any(one.package == KERAS for one in wishes.of_models)
    return ReleaseEvidence(
        survey=survey,
        needed=[*constraints_in(survey.program), *wishes.of_models],
        of_the_rest=constraints_in(survey.program_of_the_rest),
        declared=sorted(declared.values(), key=lambda one: one.package != TENSORFLOW),
        clues=clues,
        has_keras=is_declared or is_used or bool(wishes.given.keras),
        platform=platform,
        given=wishes.given,
        preferred=wishes.preferred,
    )


def _day_for(choice: ReleaseChoice, wants: list[WantedPackage]) -> tuple[str, str]:
    tensorflow, keras = choice.setup
    last = installing.last_day_of(tensorflow)
    day, why = last, f"TensorFlow {tensorflow.name} was the newest release until that day."
    if tensorflow == releases_of(TENSORFLOW)[-1]:
        why = f"It is a month after TensorFlow {tensorflow.name} came out."
    for clue in reversed(choice.clues):
        if clue.day < day or (
            clue.is_exact_date and clue.day <= installing.days_after(last, MOST_DAYS_AFTER_A_RELEASE)
        ):
            day, why = clue.day, clue.why
    firsts = [(neighbours.first_day_of(want.name, versions_of(want)), want.requirement) for want in wants]
    firsts += [(keras.day, f"Keras {keras.name}")] if keras else []
    for first, what in firsts:
        if first and first > day:
            day, why = installing.days_after(first, 30), f"{what} came out only a month before."
    return day, why


def _pythons(
    survey: Survey, setup: Setup, wants: list[WantedPackage], day: str, platform: str
) -> tuple[list[str], str]:
    """Each test counts only if some Python passes it."""
    pythons = installing.pythons_for_a_day(setup.tensorflow, platform, day)
    pythons = [python for python in pythons if not setup.keras or installing.runs_on(setup.keras, python)]
    why = f"TensorFlow {setup.tensorflow.name} supports this Python, which was common at that time."
    tests = []
    for stated in (one for one in survey.stated if one.name == PYTHON):
        fitting = [python for python in pythons if allows(stated.versions, python)]
        tests.append((fitting, f"{survey.shown(stated.path)} asks for python{stated.versions}."))
    for want in sorted(wants, key=lambda want: want.firmness, reverse=True):
        own_day = day if want.is_dated else date.max.isoformat()
        fitting = [
            python for python in pythons if neighbours.has_a_wheel(want.name, versions_of(want), python, own_day)
        ]
        for companion in (one for one in installing.companions() if one.package == want.name):
            fitting = companion.pythons_for(setup.tensorflow, platform)
        tests.append(
            (fitting, f"{want.requirement} has a wheel for this Python, but none for {pythons[:1] and pythons[0]}.")
        )
    for fitting, said in tests:
        if kept := [python for python in pythons if python in fitting]:
            why = said if kept[0] != pythons[0] else why
            pythons = kept
    return pythons, why


def _recipe(setup: Setup, pythons: list[str], day: str, wants: list[WantedPackage]) -> Recipe:
    known = {want.name: neighbours.distribution_named(want.name) for want in wants}
    compiled = {name for name, distribution in known.items() if distribution and distribution.is_compiled}
    pinned = {want.name for want in wants if want.firmness is Firmness.FIXED or not want.is_dated or want.name == KERAS}
    return Recipe(
        release=setup.tensorflow.name,
        pythons=tuple(pythons),
        day=day,
        wants=tuple(wants),
        ceilings=tuple(
            filter(None, (neighbours.upper_bound_for_date(name, day) for name in known if name not in pinned))
        ),
        compiled=tuple(sorted({*compiled, *COMPILED_FOR_TENSORFLOW})),
    )


def _environment(survey: Survey) -> dict[str, str]:
    """A project whose scripts import it by its name expects to be installed. That would write into its folder."""
    if not (survey.folder and survey.entries and not is_shared(survey.folder)):
        return {}
    beside = Path(survey.entries[0].path).absolute().parent
    roots = {name.partition(".")[0] for module in survey.reached for _, name in imports_of(module)}
    homes = [survey.folder, survey.folder / "src"] if is_a_package(survey.folder) else [survey.folder]

    def holds(folder: Path, root: str) -> bool:
        return (folder / root).is_dir() or (folder / f"{root}.py").is_file()

    lacking = {
        root for root in roots - STANDARD if not holds(beside, root) and not neighbours.distribution_giving(root)
    }
    needed = [str(home) for home in homes if any(holds(home, root) for root in lacking - {TENSORFLOW, KERAS})]
    return {"PYTHONPATH": os.pathsep.join(needed)} if needed else {}
