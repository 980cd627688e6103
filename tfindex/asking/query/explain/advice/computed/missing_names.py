"""A name or a module of TensorFlow's that a program lacked. The porting facts and the history have the answers."""

import re
from typing import NamedTuple

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.in_history import (
    INSTALL_ONLY_TENSORFLOW,
    came_later,
    in_another_release,
    to_run_unchanged,
)
from tfindex.asking.query.explain.advice.computed.public_names import WRITTEN, public_spelling
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.names.suggestions import suggest
from tfindex.asking.query.names.targets import describe, public_suffix, symbols_named
from tfindex.asking.query.porting.advice import advice_for
from tfindex.asking.query.porting.arguments import advice_on
from tfindex.asking.query.porting.name_status import NameStatus, status_of_name
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.since import where_it_is
from tfindex.common.history import installing
from tfindex.common.history.releases import TENSORFLOW, releases_in_mask
from tfindex.common.porting.facts import under_tf

MODULE = r"(?:tensorflow(?:_core)?|keras|tf_keras)(?:\.[\w.]+)?"
# In early releases, a public module was the inner one itself.
SHOWN_AS_INNER = {
    "tensorflow.python.ops.nn": "tf.nn",
    "tensorflow.python.ops.image_ops": "tf.image",
    "tensorflow.python.training.training": "tf.train",
    "tensorflow.python.summary.summary": "tf.summary",
    "tensorflow.python.util.compat": "tf.compat",
}
IMPORT = re.compile(r"(?:from +([\w.]+) +)?import +\(?([\w., ]+)")
LOOKS_UP_NAMES = re.compile(r"module_wrapper|deprecation_wrapper|lazy_loader")
FAILED_TO_IMPORT = re.compile(r"Failedtoimport(transformers)\.")
DEPRECATED = re.compile(r"([\w.]+) (?:\(from ([\w.]+)\) )?(?:with (\S+) )?is deprecated and will be removed")
PRIVATE_PARTS = frozenset({"python", "core", "src"})
RUN_UNCHANGED = (
    "To keep the code, use the version that it was written for. `tfindex run SCRIPT` finds and installs that version."
)
MAX_NAMES, MAX_MESSAGE = 4, 500
REASONS = PatternRegistry()


class Missing(NamedTuple):
    name: str
    is_attribute: bool  # And not something to import.
    is_module: bool = False


@REASONS.on(rf"module'({MODULE})'hasnoattribute'(\w+)'")
def _no_attribute(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    name = f"{SHOWN_AS_INNER.get(found[1], found[1])}.{found[2]}"
    # TensorFlow deletes that attribute, though the index and the history have the module.
    return None if name == "tensorflow.python" else _lacking(Missing(name, is_attribute=True), case)


@REASONS.on(r"[Nn]omodulenamed'((?:tensorflow(?:_core)?|keras|tf_keras)\.[\w.]+)'")
def _no_module(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    return _lacking(Missing(found[1], is_attribute=False, is_module=True), case)


@REASONS.on(rf"cannotimportname'(\w+)'from'({MODULE})'")
def _no_import(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    return _lacking(Missing(f"{found[2]}.{found[1]}", is_attribute=False), case)


@REASONS.on(r"cannotimportname(?!'\w+'from)")
def _no_import_in_old_python(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """It names no module, so that is taken from the last line of code in the paste that has the name."""
    if not (named := re.search(r"cannot import name '?(\w+)", case.error.text)):
        return None
    modules = re.findall(rf"from +({MODULE}) +import [\w, (]*\b{named[1]}\b", case.error.traceback)
    return _lacking(Missing(f"{modules[-1]}.{named[1]}", is_attribute=False), case) if modules else None


@REASONS.on(r"'module'objecthasnoattribute'(\w+)'")
def _no_attribute_in_old_python(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    modules = re.findall(rf"(?<![\w./])((?:tf|keras|K)(?:\.\w+)*?)\.{found[1]}\b", case.error.traceback)
    return _lacking(Missing(f"{public_spelling(modules[-1])}.{found[1]}", is_attribute=True), case) if modules else None


def _lacking(missing: Missing, case: Case) -> ErrorAdvice | None:
    name = public_spelling(missing.name)
    asking = [one for one in case.error.frames if not (one.only_passes_on or LOOKS_UP_NAMES.search(one.path))]
    if asking and asking[-1].is_tensorflows and asking[-1].function != "__getattr__":
        return _own_code_asks(missing.name, case)
    statuses = _statuses(missing, name, case)
    gone = [status for status in statuses if status.kind in ("missing", "unusable")]
    failed = FAILED_TO_IMPORT.search(case.error.whole)
    library = None
    if failed:
        library = failed[1]
    elif asking and not asking[-1].is_tensorflows:
        library = asking[-1].package
    if library and statuses[0].kind != "works":
        return _package_asks(library, next(iter(gone), statuses[0]), name)
    if gone and not came_later(gone[0].name, case.origin):
        return _gone(gone, case)
    status = statuses[0]
    if status.kind == "unknown":
        return _not_public(case.reader, status.name)
    if missing.is_module and case.reader.kind_of(under_tf(name)) not in (None, "module"):
        return ErrorAdvice(
            "name-is-no-module",
            f"{name} is not a module.",
            "Import the module that contains it, then use it as an attribute.",
        )
    if dated := in_another_release(status.name, case.origin):
        return dated
    if missing.is_module and status.name != name and name.startswith("tf."):
        problem = f"Here {name} is an attribute, so you cannot import from it."
        return ErrorAdvice("name-is-no-module", problem, "Import its parent, then use it as an attribute.")
    attribute = f"Some versions have it only as an attribute: write {status.name}. " if missing.is_module else ""
    return ErrorAdvice(
        "name-is-hidden",
        f"TensorFlow {case.reader.version} has {status.name}, but the module that your program imported does not.",
        f"{attribute}Print tf.__version__ and tf.__file__. If the version is older, upgrade TensorFlow. If the file "
        "is your own, rename the file or its folder. If printing also fails, uninstall every tensorflow and keras "
        "package, and install tensorflow again.",
    )


def _statuses(missing: Missing, name: str, case: Case) -> list[NameStatus]:
    """The message names only the first part that is missing. The line of code has all of it."""
    if missing.is_attribute:
        last = name.rpartition(".")[2]
        wholes = [name + rest for rest in re.findall(rf"\.{last}((?:\.\w+)+)", case.code)[:1]]
    else:
        imported = (
            f"{module}.{one.split()[0]}".strip(".")
            for module, listed in IMPORT.findall(case.code)
            for one in listed.split(",")
            if one.strip()
        )
        wholes = [whole for whole in map(public_spelling, imported) if (whole + ".").startswith(name + ".")]
    # A module that lacks an attribute has been imported, though it may itself be no attribute, as `tf.python`.
    return [
        status_of_name(case.reader, whole, imported=name.count(".") if missing.is_attribute else whole.count(".") + 1)
        for whole in wholes[:MAX_NAMES] or [name]
    ]


def _own_code_asks(name: str, case: Case) -> ErrorAdvice:
    installed, releases = case.origin.installed or {}, releases_in_mask(TENSORFLOW, case.origin.releases)
    versions = ", ".join(
        f"{one} {version}" for one, version in installed.items() if re.match("(tensorflow|(tf-)?keras)", one)
    )
    cure = INSTALL_ONLY_TENSORFLOW
    if len(releases) == 1 and (fitting := installing.keras_for(releases[0])):
        line = installing.pip_line([f"tensorflow=={releases[0].name}.*", f"keras=={fitting[-1].name}.*"])
        cure = f"Install two compatible versions in a new environment: {line}."
    return ErrorAdvice(
        "packages-do-not-fit",
        f"TensorFlow or Keras itself uses {name}. So the installed packages are not compatible, or files from two "
        "versions are mixed.",
        f"{cure} If you upgraded in a notebook, just restart the notebook.",
        clues=1,
        details={"installed": versions} if versions else {},
    )


def _package_asks(library: str, status: NameStatus, name: str) -> ErrorAdvice:
    where = where_it_is(status.name) or where_it_is(name)
    older = to_run_unchanged(status.name) or to_run_unchanged(name)
    edit = f" To edit the package instead: {status.advice.text}" if status.advice else ""
    return ErrorAdvice(
        "package-asks-for-name",
        f"{name} is used by the package {library}, not by your code." + (f" That name is in {where}." if where else ""),
        f"Upgrade {library}, or {older or 'install the TensorFlow version that it was written for'}.{edit}",
        clues=1,
    )


def _gone(statuses: list[NameStatus], case: Case) -> ErrorAdvice | None:
    first = statuses[0]
    where, older = where_it_is(first.name), to_run_unchanged(first.name)
    unchanged = f"{RUN_UNCHANGED} To use the last version that has this name, {older}." if older else ""
    advised = [status.advice for status in statuses if status.advice]
    edits = dict.fromkeys(advice.text for advice in advised)
    if where and older and case.other_release:  # That one may be older than the name, or newer.
        newer = f" With a newer version: {' '.join(edits)}" if edits else ""
        problem = f"{first.name} is in {where}, but the program used another version."
        return ErrorAdvice("name-of-other-releases", problem, f"{unchanged}{newer}")
    if advised:
        return ErrorAdvice(
            "name-is-gone",
            f"{first.fault} It exists only in {where}."
            if where and first.advice and first.kind == "missing"
            else first.fault,
            " ".join([*edits, unchanged]).strip(),
            doubt=_doubt_about_the_edit(statuses, case),
        )
    if where:
        return ErrorAdvice("name-of-other-releases", first.fault, unchanged or f"Upgrade to {where}.")
    if _is_private(first.name):
        return _not_public(case.reader, first.name)
    suggestions = suggest(case.reader, under_tf(first.name))
    cure = "Check its spelling and its module. `tfindex search` finds a name by what it does."
    return ErrorAdvice("name-never-was", first.fault, cure, suggestions=suggestions)


def _doubt_about_the_edit(statuses: list[NameStatus], case: Case) -> str | None:
    if any(status.advice and status.advice.is_guess for status in statuses):
        return "The new name is a guess, based on the old name."
    if statuses[0].name.startswith("keras.") and case.origin.keras != 3 and not case.origin.is_in_this_project:
        return "Your error text does not show the Keras version."
    return case.other_release


def _is_private(name: str) -> bool:
    *modules, last = name.split(".")
    return last.startswith("_") or any(part in PRIVATE_PARTS or part.startswith("_") for part in modules)


def _not_public(reader: Reader, name: str) -> ErrorAdvice | None:
    if advice := advice_for(reader, name):
        return ErrorAdvice("name-is-gone", f"{name} is not public.", advice.text)
    is_internal = bool({"src", "__internal__"} & set(name.split(".")))  # Hardly anyone writes those.
    if not is_internal and (twin := _namesake(reader, name)):
        return ErrorAdvice("name-has-public-twin", f"{name} is not public.", f"Use {twin}, which has the same name.")
    if not _is_private(name):
        return None
    return ErrorAdvice(
        "name-is-private",
        f"{name} is private, and changes from version to version.",
        "If your code uses this name, use the public names of tf and keras instead. If a package uses it, upgrade "
        "the package, or install the TensorFlow version that the package was written for. If TensorFlow or Keras "
        "uses it, their versions are not compatible: install only tensorflow in a new environment.",
    )


def _namesake(reader: Reader, private: str) -> str | None:
    """Of the public names that end alike and share a module's name with it, the one that shares most."""
    *modules, last = private.split(".")
    found = [target.name for target in sorted(public_suffix(reader, last)) if not target.other_case]
    in_modules = (name for name in found if reader.kind_of(name.rpartition(".")[0]) == "module")
    shared = {name: len(set(name.split(".")[1:-1]) & set(modules)) for name in in_modules}
    return max((name for name in shared if shared[name]), key=shared.__getitem__, default=None)


@REASONS.on(r"isnotavailablewithKeras3")
def _only_with_keras_2(found: re.Match[str], case: Case) -> ErrorAdvice:
    statuses = (status_of_name(case.reader, public_spelling(name)) for name in WRITTEN.findall(case.code))
    ports = [f" To update the code: {one.advice.text}" for one in statuses if one.kind == "unusable" and one.advice]
    return ErrorAdvice(
        "name-needs-keras-2",
        "The layers and cells of TensorFlow 1 need Keras 2, but this TensorFlow has Keras 3.",
        "Run pip install tf_keras, and set TF_USE_LEGACY_KERAS=1 before you import TensorFlow." + "".join(ports[:1]),
    )


@REASONS.on(r"isdeprecatedandwillberemoved")
def _deprecation(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """TensorFlow's warning names the definition, not the public name."""
    if not (said := DEPRECATED.search(case.error.message.slice(0, MAX_MESSAGE))):
        return None
    reader, (function, module, argument) = case.reader, said.groups()
    if case.error.exception or not re.match(MODULE, module or ""):
        return None
    targets = sorted(symbols_named(reader, f"{module}.{function}", "."))
    problem = f"Only a warning: the call still ran. {function} is "
    if not targets:
        cure = "Follow the warning's instructions before you upgrade."
        return ErrorAdvice("only-deprecated", f"{problem}not in TensorFlow {reader.version}.", cure, clues=1)
    public = next(filter(None, (reader.canonical_name(target.symbol_id or 0) for target in targets)), None)
    advice = (advice_on(reader, public, argument) if argument else advice_for(reader, public)) if public else None
    problem += f"still in TensorFlow {reader.version}, at {describe(reader, targets[0]).location}."
    return ErrorAdvice("only-deprecated", problem, advice.text if advice else None, clues=1)
