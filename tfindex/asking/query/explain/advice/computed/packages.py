"""Packages that are absent, or do not fit one another."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.common.history import installing
from tfindex.common.history.releases import (
    TENSORFLOW,
    Release,
    last_of,
    release_for,
    release_named,
    releases_in_mask,
    releases_of,
)
from tfindex.common.tables import expanded

# Those whose releases the history does not know. pip has each under its module's name.
OTHER_PACKAGES = (
    "tensorflow_{datasets,io,federated,recommenders,ranking,decision_forests,model_optimization,transform} "
    "tensorflowjs tf_{slim,agents} keras_{cv,nlp,hub,tuner}"
)
REASONS = PatternRegistry()


def _release_that_ran(case: Case) -> Release:
    """The indexed one, unless the paste rules it out."""
    own = release_for(TENSORFLOW, case.reader.version) or releases_of(TENSORFLOW)[-1]
    return own if case.origin.releases & own.bit else releases_in_mask(TENSORFLOW, last_of(case.origin.releases))[0]


@REASONS.on(
    r"(?:Nomatchingdistributionfoundfor|satisfiestherequirement)tensorflow(?:-[gc]pu)?(?![-_a-z])(?:[=~]=(\d+\.\d+))?"
)
def _no_wheel(found: re.Match[str], case: Case) -> ErrorAdvice:
    newest = releases_of(TENSORFLOW)[-1]
    release = release_named(TENSORFLOW, found[1]) if found[1] else newest
    if release is None:
        problem = f"tfindex does not know TensorFlow {found[1]}. It knows the versions up to {newest.name}."
        return ErrorAdvice(
            "no-such-release", problem, "Choose a version that exists. To list them, run: pip index versions tensorflow"
        )
    pythons, served = installing.pythons_of(release, "linux"), installing.every_python_of(release)
    names = {platform: installing.distribution_of(release, platform) for platform in served}
    platforms = ", ".join(installing.PLATFORM_TITLES[one] for one, name in names.items() if name == TENSORFLOW)
    others = "".join(
        f" On {installing.PLATFORM_TITLES[one]}, install {name}." for one, name in names.items() if name != TENSORFLOW
    )
    lines = installing.install_lines(
        installing.environment_name(release), release.python, installing.requirements_of(release), "linux"
    )
    newer = " Or install a version that supports this Python: pip install tensorflow." if found[1] else ""
    return ErrorAdvice(
        "no-wheel",
        f"TensorFlow {release.name} has pip packages (wheels) only for 64-bit Python {pythons[0]} to {pythons[-1]}, "
        f"on {platforms}.",
        f"Create an environment with one of those Python versions, as below.{newer}{others}",
        commands=lines["conda"],
    )


@REASONS.on(r"Nomodulenamed'(\w+)(?:'|$)")
def _absent(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    module, release = found[1], _release_that_ran(case)
    problem = f"{module} is a separate package, and it is not installed for this Python."
    for companion in installing.companions():
        if companion.module == module and (requirements := companion.requirements_for(release)):
            cure = f"For TensorFlow {release.name}: {installing.pip_line(requirements)}"
            doubt = (
                None if case.origin.releases == release.bit else "Your error text does not show the TensorFlow version."
            )
            return ErrorAdvice("add-on-absent", problem, cure, doubt=doubt)
    if module in expanded(OTHER_PACKAGES):
        return ErrorAdvice("add-on-absent", problem, f"Run pip install {module.replace('_', '-')}")
    return None


@REASONS.on(
    r"ImportError|ModuleNotFoundError|undefinedsymbol|Symbolnotfound|Argspecsdonotmatch",
    r"module'(?:tensorflow|keras|tf_keras)[\w.]*'hasnoattribute",
)
def _unfit_add_on(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """It fails for a name that TensorFlow lacks. Any other error in it is the caller's."""
    frames = [frame for frame in case.error.frames if not frame.only_passes_on]
    innermost = next((frame.package for frame in reversed(frames) if not frame.is_tensorflows), None)
    is_at_tensorflows_import = next((frame.package for frame in frames if frame.package), None) == TENSORFLOW
    add_on = next((one for one in installing.companions() if one.module == innermost), None)
    lacks_another = re.search(r"Nomodulenamed'(?!tensorflow|keras)", case.error.whole)
    if add_on is None or is_at_tensorflows_import or lacks_another:
        return None
    release = _release_that_ran(case)
    title = add_on.package.title().replace("-", " ").replace("Tensorflow", "TensorFlow")
    version = (case.origin.installed or {}).get(add_on.package)
    details = {"installed": f"{add_on.package} {version}, TensorFlow {release.name}"} if version else {}
    problem = f"The error is inside {title}. Its version is not compatible with this TensorFlow."
    if requirements := add_on.requirements_for(release):
        cure = f"For TensorFlow {release.name}: {installing.pip_line(requirements)}."
        others = "" if version else " `tfindex history RELEASE` shows the command for another version."
        return ErrorAdvice("add-on-does-not-fit", problem, cure + others, clues=2, details=details)
    last = releases_in_mask(TENSORFLOW, last_of(add_on.tensorflows))[0]
    line = installing.pip_line([*installing.requirements_of(last), *add_on.requirements_for(last)])
    cure = f"This add-on works only up to TensorFlow {last.name}: {line}. Or use the matching Keras features instead."
    return ErrorAdvice("add-on-has-ended", problem, cure, clues=2, details=details)


@REASONS.on(
    r"(tensorflow[a-z-]{0,20})\d[\w.]{0,20}?"
    r"(?:requires|hasrequirement)([\w-]{1,60})([<>=~!][\w.,<>=~!*]{1,80}?),butyou"
)
def _pin_is_broken(found: re.Match[str], case: Case) -> ErrorAdvice:
    dependent, package, versions = found.groups()
    return ErrorAdvice(
        "pin-is-broken",
        f"This {dependent} does not support the installed version of {package}.",
        f"Run {installing.pip_line([package + versions])}, and restart Python. To keep this {package}, install a "
        f"{dependent} version that supports it.",
    )
