"""Packages beside TensorFlow that the code needs."""

import re
from collections.abc import Iterator

from tfindex.asking.check.code.setups import NEEDS_KERAS_2
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.faults import Fault, fault_of
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.rules.rule import CodeRule, RuleInput
from tfindex.common.history.installing import companions
from tfindex.common.history.releases import TENSORFLOW, TF_KERAS, with_title

NEEDS_TENSORBOARD = re.compile(r"tf\.summary\.(scalar|image|histogram|audio|text)|.*keras\.callbacks\.TensorBoard")


def _first_uses(subject: RuleInput) -> dict[str, ApiUse]:
    """Of each package."""
    program, installed, found = subject.program, subject.installed, dict[str, ApiUse]()
    for use in program.uses if subject.judge else ():
        found.setdefault(use.name.partition(".")[0], use)
        if NEEDS_TENSORBOARD.fullmatch(use.name) and use.arguments is not None and installed.is_version_2:
            found.setdefault("tensorboard", use)
        if program.is_legacy_keras and installed.is_keras_3 and NEEDS_KERAS_2.match(use.name):
            found.setdefault(TF_KERAS, use)
    return found


def _requirements(module: str, installed: Installed) -> list[str]:
    """Empty if no release of it fits."""
    companion = next((one for one in companions() if one.module == module), None)
    return companion.requirements_for(installed.tensorflow) if companion else [installed.requirement(module)]


def _missing(subject: RuleInput) -> Iterator[Fault]:
    for module, use in _first_uses(subject).items():
        if (
            module != "tf"
            and not subject.installed.has(module)
            and (wanted := _requirements(module, subject.installed))
        ):
            message = f"That needs the {module} package, which is not installed. Install {' and '.join(wanted)}."
            fault = fault_of(use, "missing", message)
            fault.requirements = wanted
            yield fault


def _unsupported(subject: RuleInput) -> Iterator[Fault]:
    first_uses = _first_uses(subject)
    for one in companions():
        if one.module in first_uses and not _requirements(one.module, subject.installed):
            message = f"{one.package} works only with {with_title(TENSORFLOW, one.tensorflows)}."
            yield fault_of(first_uses[one.module], "unusable", message)


RULES = (
    CodeRule("missing-package", "An add-on of TensorFlow that the code needs is not installed.", _missing),
    CodeRule("unsupported-package", "A package that has no release for this TensorFlow.", _unsupported),
)
