"""From a request to its plan, and from the plan to an environment."""

import os
import re
from calendar import monthrange
from datetime import date
from pathlib import Path

from tfindex.asking.check.code.scripts import Script, UnreadableError, read_script
from tfindex.asking.check.dating.declared import PYTHON, declared_by, package_of
from tfindex.asking.check.dating.requirements import DeclaredRequirement, of_conda, parse_requirement
from tfindex.asking.check.dating.sources import FromOption, given_in
from tfindex.asking.check.plan.collect_requirements import NOT_ON_THE_INDEX
from tfindex.asking.check.plan.neighbours import distribution_named
from tfindex.asking.check.plan.planning import PlanOptions, PlanWithRecipe, plan_for
from tfindex.asking.check.plan.survey import Survey
from tfindex.asking.run.lacking import lacking_in_words
from tfindex.asking.run.request import Ready, RunRequest, as_a_line, kernel_line, remember
from tfindex.common.errors import TfindexError
from tfindex.common.history import installing
from tfindex.common.history.releases import KERAS, TENSORFLOW, release_named, releases_of
from tfindex.making.environments.providing import Approval, provide
from tfindex.making.environments.pythons import installed_python
from tfindex.making.progress import Progress

MAX_NAMES_SHOWN = 3


class Preparation:
    def __init__(self, request: RunRequest) -> None:
        self.request = request
        wishes = _wishes_of(request)
        self.survey = Survey(_entries_of(request), Path(request.start), {})
        self.planned: PlanWithRecipe = plan_for(self.survey, wishes)
        self.plan, self.recipe = self.planned.plan, self.planned.recipe
        self._refuse_what_has_no_wheel()
        python = next((one for one in self.plan.python if installed_python(one)), self.plan.python[0])
        self.plan.python.sort(key=lambda one: one != python)
        self.plan.commands = [
            *self.recipe.commands(python, installed_python(python)),
            *(installing.setting_line(name, value) for name, value in self.plan.environment.items()),
            kernel_line("python", self.plan.release)
            if request.is_a_notebook
            else as_a_line(["python", *request.for_python]),
        ]

    def _refuse_what_has_no_wheel(self) -> None:
        if self.plan.python:
            return
        platform, release = installing.this_platform(), self.planned.setup.tensorflow
        asked = next((one for one in self.request.packages if one.lower().startswith(PYTHON + "=")), None)
        if asked and (pythons := installing.every_python_of(release).get(platform)):
            raise TfindexError(
                f"TensorFlow {release.name} has wheels for Python {', '.join(pythons)}. Leave out {asked}."
            )
        raise TfindexError(
            f"This needs TensorFlow {release.name}, and {installing.PLATFORM_TITLES[platform]} has no wheel of it "
            "for a Python that fits. Run the same command in a container for linux/amd64, or see `tfindex check` for "
            "the ways to run the code on a later release."
        )

    def ready(self, progress: Progress, approve: Approval | None) -> Ready:
        names = self.planned.names
        if self.request.module and not self.survey.entries:
            names = names | {self.request.module.partition(".")[0]: None}
        provided = provide(self.recipe, names, progress, approve)
        for note in provided.notes:
            progress.warn(note)
        warnings = _about_failing_names(self.request, provided.failing, self.planned.names)
        ready = Ready(provided.environment, self.plan.environment, self.planned.other_release, warnings)
        if provided.is_settled:
            remember(self.request, [*self.survey.project.scripts, *self.survey.declaring_files], ready)
        return ready


def _about_failing_names(request: RunRequest, failing: dict[str, str], names: dict[str, str | None]) -> list[str]:
    """The script is started all the same, since it may not get to them."""
    absent = sorted({name.partition(".")[0] for name in failing if not names.get(name)})
    others = [name for name in failing if names.get(name)]
    warnings = [lacking_in_words(request, absent)] if absent else []
    return warnings + [f"{name} does not import there: {failing[name]}" for name in others[:MAX_NAMES_SHOWN]]


def _entries_of(request: RunRequest) -> list[Script]:
    """None for a module that is no file of the project, such as pytest."""
    if request.script:
        path = os.path.join(request.script, "__main__.py") if os.path.isdir(request.script) else request.script
        if not os.path.exists(path):
            raise TfindexError(f"{path} does not exist. Give a script, or -m and a module.")
        paths = [os.path.realpath(path)]
    else:
        if request.module == "pip":
            raise TfindexError(
                "Projects share these environments, so they have no pip. Add --with PACKAGE before a script."
            )
        parts = str(request.module).split(".")
        if not all(part.isidentifier() or re.fullmatch(r"[\w-]+", part) for part in parts):
            raise TfindexError(f"-m takes a module's name, such as package.train, not {request.module}.")
        stem = os.path.join(request.start, *parts)
        packages = (os.path.join(request.start, *parts[:length], "__init__.py") for length in range(len(parts), 0, -1))
        paths = [path for path in (stem + ".py", os.path.join(stem, "__main__.py"), *packages) if os.path.isfile(path)]
    try:
        return [read_script(path) for path in paths]
    except UnreadableError as error:
        raise TfindexError(f"{request.script or request.module} {error}.") from None


def _wishes_of(request: RunRequest) -> PlanOptions:
    packages = [_package_in(text) for text in request.packages]
    given = given_in(request.release, "--release") or FromOption()
    if (patch := re.match(r"\d+\.\d+\.\d+", request.release or "")) and TENSORFLOW not in map(package_of, packages):
        packages.append(_package_in(f"{TENSORFLOW}=={patch[0]}"))
    for declared in (one for one in map(declared_by, packages) if one and one.package in (TENSORFLOW, KERAS)):
        own = getattr(given, declared.package)
        if own and own.name not in declared.releases:
            raise TfindexError(f"--release {request.release} and --with {declared.wanted} disagree. Give one of them.")
        given = given._replace(**{declared.package: own or release_named(declared.package, declared.releases[-1])})
    return PlanOptions(given=given, day=request.date and _day_in(request.date), packages=packages)


def _package_in(text: str) -> DeclaredRequirement:
    stated = parse_requirement("--with", text.strip())
    if re.fullmatch(r"(?i)python ?=+ ?\d\.\d+(\.[\d*]+)?", text):
        return of_conda("--with", re.sub(r"=+", "=", text).lower()) or DeclaredRequirement("--with", PYTHON, text)
    if stated is None or stated.name == PYTHON:
        raise TfindexError(
            f'--with takes one package as pip names it, such as "scipy<1.3", or a Python, as python=3.7; not "{text}".'
        )
    if stated.name in NOT_ON_THE_INDEX and (known := distribution_named(stated.name)):
        raise TfindexError(f"The package for {stated.name} is named {known.name}. Write --with {known.name}.")
    if package_of(stated) == TENSORFLOW and not declared_by(stated):
        raise TfindexError(f"Give {stated.name} with a version that exists, or choose one with --release.")
    return stated


def _day_in(text: str) -> str:
    """A year or a month stands for its last day."""
    try:
        given = date.fromisoformat({4: text + "-12-31", 7: text + "-01"}.get(len(text), text))
        last = given.replace(day=monthrange(given.year, given.month)[1]) if len(text) == 7 else given
        day = min(last, date.today()).isoformat()
    except ValueError:
        raise TfindexError(f"--date takes a day, a month or a year, as 2019-06-30 or 2019-06; not {text}.") from None
    if day < (first := releases_of(TENSORFLOW)[0].day):
        raise TfindexError(f"TensorFlow's first wheel on the package index is of {first}. Give a later --date.")
    return day
