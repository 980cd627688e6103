"""The verdict on a whole project, and the ways to run it."""

import os
from pathlib import Path

from tfindex.asking.check.answers import Finding, Findings, Limit, Route
from tfindex.asking.check.code.program import LEGACY_KERAS
from tfindex.asking.check.code.project import Project
from tfindex.asking.check.code.scripts import TEXT_NAME
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.dating.constraints import ReleaseConstraint, nearest, setups_for
from tfindex.asking.check.dating.declared import is_declared
from tfindex.asking.check.dating.sources import FromOption
from tfindex.asking.check.faults import findings_of
from tfindex.asking.check.fix.translating import Translator
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.plan.planning import PlanOptions, plan_for
from tfindex.asking.check.plan.survey import Survey
from tfindex.asking.check.review import CheckContext, Review
from tfindex.asking.check.saved import SavedReview
from tfindex.common.history import installing
from tfindex.common.history.releases import KERAS, TENSORFLOW, TF_KERAS, numbers_of, releases_in_mask
from tfindex.making.extract.facts import line_and_column

MAX_LIMITS = 2  # For each end of the releases.


def add_routes(
    answer: Findings, project: Project, translators: list[Translator], models: list[SavedReview], asked: CheckContext
) -> None:
    installed, reviews = asked.installed, [one.review for one in translators]
    declared = {(one.package, one.wanted): one for review in reversed(reviews) for one in review.declared}
    answer.declared = list(declared.values())
    constraints = [one for review in reviews for one in review.constraints]
    constraints += [one for model in models for one in model.constraints]
    rejected = [model for model in models if model.is_rejected]
    is_rejected = bool(rejected) or any(
        fault.fails and not fault.is_unrelated_to_version for one in reviews for fault in one.faults
    )
    is_rejected |= any(fault.is_unrelated_to_version and fault.use for one in reviews for fault in one.faults)
    setups = _add_releases(answer, constraints, asked, is_rejected)
    if installed.reader is None:
        answer.will_fail = installed.tensorflow.name not in answer.releases
    preferred, is_old = {setup.tensorflow for setup in setups}, answer.will_fail or answer.will_differ
    if installed.reader and not is_old and installed.tensorflow in preferred:
        preferred = {installed.tensorflow}
    of_models = [one for model in models for one in model.constraints]
    wishes = PlanOptions(given=asked.given or FromOption(), preferred=preferred, of_models=of_models)
    release = release_route(_survey_of(project, reviews, is_old), wishes, constraints)
    answer.routes = [release] if answer.releases or release.by_hand else []
    old = [one for one in translators if _is_old(one.review) and one.compat]
    if (old or rejected) and installed.is_version_2:
        outlasting = [finding for model in rejected for finding in model.outlasting_compat] if rejected else None
        compat = compat_route(old, installed, outlasting)
        answer.routes += [compat] if compat.changes or (old and not compat.remaining) else []
    if (answer.will_fail or answer.will_differ) and installed.reader:
        answer.routes.append(port_route(translators, answer.findings, installed))
    if not release.python:
        answer.routes.sort(key=lambda route: route.kind == "release")


def _survey_of(project: Project, reviews: list[Review], is_old: bool) -> Survey:
    """The rest of the project is read only for code that needs another release."""
    entries = [module.script for review in reviews for module in review.subject.flow.entries]
    starts = [Path(script.path).resolve().parent for script in entries if script.path != TEXT_NAME]
    starts = [start for start in starts if start.anchor == starts[0].anchor]
    start = Path(os.path.commonpath(starts)) if starts else None
    is_an_editors = any(script.digest is None for script in entries)
    return Survey(entries, start, project.modules, reads_the_rest=is_old and not is_an_editors)


def _is_old(review: Review) -> bool:
    return bool(review.version_failure_sites) or any(fault.kind == "changed" for fault in review.faults)


def _add_releases(
    answer: Findings, constraints: list[ReleaseConstraint], asked: CheckContext, is_rejected: bool
) -> list[Setup]:
    """Returns those that come nearest."""
    installed = asked.installed
    setups = nearest(constraints, setups_for(constraints))
    taking = setups if all(one.is_met_by(setups[-1]) for one in constraints) else []
    if installed.reader and is_rejected:
        setups = [setup for setup in setups if setup.tensorflow != installed.tensorflow] or setups
        taking = [setup for setup in taking if setup.tensorflow != installed.tensorflow]
        if _is_unexplained(constraints, installed):
            taking = []
    elif installed.reader and not answer.will_differ and all(one.tensorflow != installed.tensorflow for one in taking):
        today = Setup(installed.tensorflow, installed.keras if setups[-1].keras else None)
        setups = taking = sorted([*taking, today], key=lambda setup: setup.tensorflow.position)
    answer.releases = list(dict.fromkeys(setup.tensorflow.name for setup in taking))
    keras = sorted({setup.keras for setup in taking if setup.keras}, key=lambda release: release.position)
    answer.keras_releases = [release.name for release in keras]
    answer.limits = _limits(constraints, setups)
    for declared in answer.declared:
        declared.agrees = any(is_declared(setup, declared) for setup in setups)
    answer.era = _era(setups[-1], installed, answer.will_fail or answer.will_differ)
    return setups


def _is_unexplained(constraints: list[ReleaseConstraint], installed: Installed) -> bool:
    """The index finds a fault that the history does not, such as a misspelt name. No release takes that."""
    return all(one.is_met_by(installed.setup) for one in constraints)


def _era(newest: Setup, installed: Installed, will_fail: bool) -> str:
    tensorflow = numbers_of(newest.tensorflow.name)
    if tensorflow >= numbers_of(installed.tensorflow.name) or (installed.reader and not will_fail):
        return "current"
    if newest.keras and numbers_of(newest.keras.name) < (2,):
        return "keras_1"
    if tensorflow < (2,) and not newest.keras:
        return f"tensorflow_{tensorflow[0]}"
    return "keras_2" if tensorflow < (2, 16) else "tensorflow_2"


def _limits(constraints: list[ReleaseConstraint], setups: list[Setup]) -> list[Limit]:
    """The lines that rule out what comes next, those that rule out what came before, and any that nothing meets."""
    unmet = [one for one in constraints if not one.is_met_by(setups[-1])]
    upper, lower = list[ReleaseConstraint](), list[ReleaseConstraint]()
    for package in (TENSORFLOW, KERAS):
        releases = [release for setup in setups if (release := setup.keras if package == KERAS else setup.tensorflow)]
        bits = sum({release.bit for release in releases})
        own = [one for one in constraints if one.package == package and one not in unmet and bits]
        after, before = releases_in_mask(package, 1 << bits.bit_length()), (bits & -bits) >> 1
        upper += [one for one in own if after and not one.releases & after[0].bit]
        lower += [one for one in own if before and not one.releases & before]
    chosen = (one for some in (unmet, upper, lower) for one in list({c.name: c for c in some}.values())[:MAX_LIMITS])
    return [_limit(one) for one in dict.fromkeys(chosen)]


def _limit(constraint: ReleaseConstraint) -> Limit:
    module = constraint.sites[0].module if constraint.sites else None
    releases = releases_in_mask(constraint.package, constraint.releases)
    cell, line = module.script.cell_and_line(line_and_column(constraint.place)[0]) if module else (None, 0)
    path = module.path if module else constraint.name
    return Limit(path, cell, line, constraint.name, constraint.package, [release.name for release in releases])


def release_route(survey: Survey, wishes: PlanOptions, constraints: list[ReleaseConstraint]) -> Route:
    """It is the plan of `run`."""
    planned = plan_for(survey, wishes)
    plan, scripts = planned.plan, [one.path for one in survey.entries]
    script = installing.quoted(scripts[0]) if len(scripts) == 1 and scripts[0] != TEXT_NAME else "SCRIPT"
    is_found_again = planned.is_of_the_code_alone and survey.reads_the_rest and not any(wishes.given)
    flag = "" if is_found_again else f"--release {plan.release}{f',keras-{plan.keras}' if plan.keras else ''} "
    return Route(
        kind="release",
        requirements=plan.requirements,
        python=sorted(plan.python, key=numbers_of),
        environment=plan.environment,
        release=plan.release,
        keras=plan.keras,
        date=plan.date,
        run=f"tfindex run {flag}{script}" if plan.python and scripts else None,
        install=plan.commands,
        by_hand=sum(not constraint.runs_on_setup(planned.setup) for constraint in constraints),
    )


def _flags(translators: list[Translator], route: str) -> str | None:
    """Those with which all of that route's edits are made, if there are any."""
    translations = [translation for one in translators if (translation := one.translation)]
    refusals = [one.refusal for one in translations if one.refusal]
    if not translations or not all(refusal.asks_for_a_release for refusal in refusals):
        return None
    if refusals:
        return "--fix --from RELEASE" if route == "compat" else None
    taken = "compat" if any(one.route == "compat" for one in translations) else "port"
    return "--fix" if taken == route and any(one.edits for one in translations) else None


def compat_route(translators: list[Translator], installed: Installed, of_models: list[Finding] | None) -> Route:
    """`of_models` is what would still fail in saved models, if any of those needs Keras 2."""
    compats = [one.compat for one in translators if one.compat]
    made = {"graph_mode"} if all(compat.program.has_v1_tensors for compat in compats) else set()
    changes = [change for compat in compats for change in compat.changes() if change not in made]
    requirements = [requirement for compat in compats for requirement in compat.requirements()]
    if of_models is not None and installed.is_keras_3:
        changes.append("keras_2")
        requirements.insert(0, installed.requirement(TF_KERAS))
    requirements = list(dict.fromkeys(requirements))
    remaining = findings_of([fault for compat in compats for fault in compat.left]) + (of_models or [])
    return Route(
        kind="compat",
        requirements=requirements,
        python=installing.pythons_of(installed.tensorflow, installing.this_platform()),
        environment={LEGACY_KERAS: "1"} if "keras_2" in changes else {},
        release=installed.tensorflow.name,
        keras=installed.tf_keras.name if installed.tf_keras and "keras_2" in changes else None,
        install=[installing.pip_line(requirements)] if requirements else [],
        changes=list(dict.fromkeys(changes)),
        remaining=remaining,
        by_hand=len(remaining),
        flags=_flags(translators, "compat") if installed.reader else None,
    )


def port_route(translators: list[Translator], findings: list[Finding], installed: Installed) -> Route:
    requirements = list(dict.fromkeys(wanted for one in translators for wanted in one.review.requirements))
    faults_to_fix = [one for one in findings if one.kind != "deprecated" and one.rule != "missing-package"]
    mechanical = sum(finding.is_mechanical for finding in faults_to_fix)
    return Route(
        kind="port",
        requirements=requirements,
        python=installing.pythons_of(installed.tensorflow, installing.this_platform()),
        environment={},
        release=installed.tensorflow.name,
        install=[installing.pip_line(requirements)] if requirements else [],
        mechanical=mechanical,
        by_hand=len(faults_to_fix) - mechanical,
        flags=_flags(translators, "port"),
    )
