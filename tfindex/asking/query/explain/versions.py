"""Which release a paste is from, and whether the cure is another release."""

import re

from tfindex.asking.query.explain.answers import Cause
from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.reader import Reader
from tfindex.common.history import installing
from tfindex.common.history.names import names_for
from tfindex.common.history.releases import (
    TENSORFLOW,
    bits_of,
    every_release,
    in_words,
    last_of,
    members_of,
    release_for,
    release_named,
    releases_of,
)
from tfindex.common.history.twins import twins_of

# What only some releases of TensorFlow put in a paste, once its white space is out and its slashes are forward.
MARKS = (
    (r"tensorflow_core", "1.15-2.1"),
    (r"tensorflow/contrib/|\._api\.v1\.", "-1.15"),
    (r"tensorflow(_core)?\._api\.v2\.", "2.0-"),
    (r"keras\._tf_keras|-packages/keras/src/(backend/\w+/|trainers|models/|ops/)", "2.16-"),
    (r"-packages/keras/src/engine/", "2.13-2.15"),
    (r"-packages/keras/(engine|layers|models\.py|backend/tensorflow_backend|utils)", "-2.12"),
    (r"(?<!python)(?<!_)\.?keras\.api\._v2", "2.6-2.15"),
    (r"tensorflow/python/keras/engine/training(_\w+)?\.py", "1.9-2.5"),
    (r"\[\[Node:", "-1.11"),
    (r"\(op:'\w+'\)withinputshapes", "-2.1"),
    (r"Graphexecutionerror", "2.8-"),
    (r"framework\.errors\.\w+Error", "0.12"),
)
PYTHON = re.compile(r"(?i)[/]python([23])\.?(\d{1,2})(?:-\d\d|\.\d+)?/")
NO_WHEEL = re.compile(
    r"(?:Nomatchingdistributionfoundfor|satisfiestherequirement)tensorflow(?:-[gc]pu)?(?![-_a-z])(?:[=~]=(\d+\.\d+))?"
)
LACKS_A_NAME = re.compile(r"ImportError|ModuleNotFoundError|undefinedsymbol|Symbolnotfound|Argspecsdonotmatch")
MODULE_LACKS = re.compile(r"module'(tensorflow|keras|tf_keras)[\w.]*'hasnoattribute")
OWN_NAME_LACKS = re.compile(
    r"^cannotimportname'?\w+'?(?:$|from'(?:tensorflow|keras|tf_keras))"
    r"|^(?:Nomodulenamed|module)'(?:tensorflow(?:_core)?|keras|tf_keras)\.[\w.]+'"
)
PACKAGE = re.compile(r"(?:site|dist)-packages/([A-Za-z]\w*)/")
FAILED_TO_IMPORT = re.compile(r"Failedtoimport(transformers)\.")
# A paste that is cut short may end in the frames of one of these.
RUNS_THE_USERS_CODE = re.compile(r"IPython|ipykernel|spyder\w*|absl|streamlit|flask|django|google|debugpy|_?pytest|six")
LOOKS_UP_NAMES = re.compile(r"module_wrapper|deprecation_wrapper|lazy_loader|importlib")


def releases_behind(error: Error) -> int:
    """Marks that contradict the earlier ones are passed over."""
    text, bits = error.context.replace("\\", "/"), every_release(TENSORFLOW)
    found = [bits_of(TENSORFLOW, spans) for mark, spans in MARKS if re.search(mark, text)]
    if python := PYTHON.search(text):
        found.append(installing.with_python(f"{python[1]}.{python[2]}"))
    for marked in found:
        bits = bits & marked or bits
    return bits


def is_another_release(reader: Reader, releases: int) -> bool:
    own = release_for(TENSORFLOW, reader.version)
    return own is not None and not releases & own.bit


def name_in_other_releases(name: str, behind: int, is_here: bool) -> Cause | None:
    """For a name that the program's TensorFlow lacked. `is_here` tells whether the indexed one has it."""
    names = names_for(name)
    if not (having := names.releases(name)):
        return None
    title = "TensorFlow" if names.package == TENSORFLOW else "Keras"
    problem = f"{name} is in {title} {in_words(names.package, having)}."
    lacking = (behind if names.package == TENSORFLOW else every_release(names.package)) & ~having
    first = having & -having
    if is_here and name.startswith("keras.") and _has_a_gap(having):
        in_tensorflow = names_for(f"tf.{name}").releases(f"tf.{name}")
        cure = "Install the Keras that the code was written for. `tfindex check` on the script names it."
        if in_tensorflow and not _has_a_gap(in_tensorflow):
            cure = f"Import it from tensorflow.{name.rpartition('.')[0]}, or upgrade Keras."
        return Cause(f"{problem} So the program ran one in between.", cure, "likely")
    if is_here and lacking and lacking & (first - 1):
        earlier = (
            one
            for one in twins_of(name, first)
            if names.releases(one) & lacking & (first - 1) and ".compat." not in one
        )
        other = next(
            (f" Or write {one}, which is in {in_words(names.package, names.releases(one))}." for one in earlier), ""
        )
        cure = f"Upgrade {title} to {members_of(names.package, first)[0].name} or later.{other}"
        if behind == every_release(TENSORFLOW) and name.count(".") == 1:
            cure += f" If it is that new already, a file or folder of yours is named {title.lower()}: rename it."
        return Cause(f"{problem} So the program ran an older one.", cure, "known" if lacking < first else "likely")
    if not is_here and having.bit_length() < len(releases_of(names.package)):
        last = members_of(names.package, last_of(having))[0]
        line = installing.pip_line(installing.requirements_of(last))
        cure = f"To run the code unchanged, install {title} {last.name}: {line}."
        return Cause(problem, f"{cure} `tfindex check` on the script names every way.")
    return None if is_here or first == 1 else Cause(problem, f"Upgrade {title}.")


def member_in_other_releases(cls: str, member: str, behind: int) -> Cause | None:
    """For a member that the indexed class has and the program's lacked.

    An object of the class existed, so a release that lacks the class's name explains nothing.
    """
    name, names = f"{cls}.{member}", names_for(cls)
    if not names.releases(cls) & ~names.releases(name):
        return None
    return name_in_other_releases(name, behind, is_here=True)


def _has_a_gap(releases: int) -> bool:
    return "0" in f"{releases:b}".strip("0")


def keyword_in_other_releases(name: str, keyword: str) -> str | None:
    names = names_for(name)
    taking = sum(names.keywords(entry).get(keyword, 0) for entry in names.meanings(name))
    return f"{name} takes {keyword} in TensorFlow {in_words(names.package, taking)}." if taking else None


def missing_wheel(error: Error) -> Cause | None:
    if not (found := NO_WHEEL.search(error.context)):
        return None
    newest = releases_of(TENSORFLOW)[-1]
    release = release_named(TENSORFLOW, found[1]) if found[1] else newest
    if release is None:
        problem = f"The history, which runs up to {newest.name}, has no TensorFlow {found[1]}."
        return Cause(problem, "Ask for a release that exists: pip index versions tensorflow lists them.", "likely")
    pythons = installing.pythons_of(release, "linux")
    served = (
        one for one in installing.every_python_of(release) if installing.distribution_of(release, one) == TENSORFLOW
    )
    platforms = ", ".join(installing.PLATFORM_TITLES[platform] for platform in served)
    problem = (
        f"TensorFlow {release.name} has wheels only for 64-bit Python {pythons[0]} to {pythons[-1]}, on {platforms}."
    )
    lines = installing.install_lines(
        installing.environment_name(release), release.python, installing.requirements_of(release), "linux"
    )
    other = " Or install a release that fits this Python: pip install tensorflow." if found[1] else ""
    return Cause(problem, f"Make an environment with such a Python, as below.{other}", commands=lines["conda"])


def _fails_to_fit(error: Error, module: str) -> bool:
    """It fails as it is imported, or for a name that TensorFlow lacks. Any other error in it is the caller's."""
    inside = [frame for frame in error.frames if f"-packages/{module}/" in frame.path]
    if module == "tensorboard":  # It is imported on the way to much else.
        return bool(inside) and "Import" in (error.exception or "")
    if f"module'{module}." in error.whole and "hasnoattribute" in error.whole:
        return True
    is_at_import = any(frame.function == "<module>" for frame in inside)
    return bool(inside and (is_at_import or LACKS_A_NAME.search(error.whole) or MODULE_LACKS.search(error.whole)))


def unfit_own_code(error: Error) -> Cause | None:
    """TensorFlow or Keras lacks a name that the code of one of them asks for. No edit of the program mends that."""
    asking = [frame for frame in error.frames if not LOOKS_UP_NAMES.search(frame.path)]
    is_own = bool(asking) and asking[-1].is_tensorflows and asking[-1].function != "__getattr__"
    if not (is_own and OWN_NAME_LACKS.search(error.message.squashed)):
        return None
    return Cause(
        "It is the code of TensorFlow or Keras itself that asks for this name, so the installed packages do not fit "
        "each other.",
        "After an upgrade, restart Python. Else install tensorflow alone in a new environment, and import Keras as "
        "tensorflow.keras.",
        "likely",
    )


def library_asking(error: Error) -> Cause | None:
    """For a missing name that another package asks for. No edit of the program mends that."""
    asking = [frame for frame in error.frames if not LOOKS_UP_NAMES.search(frame.path) and not frame.is_tensorflows]
    found = (asking and PACKAGE.search(asking[-1].path)) or FAILED_TO_IMPORT.search(error.whole)
    if not found or RUNS_THE_USERS_CODE.fullmatch(found[1]):
        return None
    return Cause(
        f"It is the package {found[1]} that asks for this name, and not your code.",
        f"Upgrade {found[1]}, or install the TensorFlow that it was written for.",
    )


def unfit_companion(reader: Reader, error: Error, behind: int) -> Cause | None:
    for one in installing.companions():
        if not (error.exception and _fails_to_fit(error, one.module)):
            continue
        own = release_for(TENSORFLOW, reader.version) or releases_of(TENSORFLOW)[-1]
        tensorflow = own if behind & own.bit else members_of(TENSORFLOW, last_of(behind))[0]
        title = one.package.title().replace("-", " ").replace("Tensorflow", "TensorFlow")
        problem = f"It fails inside {title}, likely because its version does not fit this TensorFlow."
        if requirements := one.requirements_for(tensorflow):
            cure = f"For TensorFlow {tensorflow.name}: {installing.pip_line(requirements)}."
            return Cause(problem, f"{cure} `tfindex history RELEASE` has the others.", "likely")
        last = members_of(TENSORFLOW, last_of(one.tensorflows))[0]
        line = installing.pip_line([*installing.requirements_of(last), *one.requirements_for(last)])
        return Cause(
            problem,
            f"It works only up to TensorFlow {last.name}: {line}. Or use what Keras has in its place.",
            "likely",
        )
    return None
