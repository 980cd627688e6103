"""Names that were never imported, that a file of the user's hides, or that this Keras cannot load."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.names.targets import public_suffix
from tfindex.common.history.names import names_for
from tfindex.common.history.releases import release_mask, with_title

SHADOW = re.compile(r"(?:^|/)(tensorflow|keras)\.py$")
USES = {"tensorflow": r"\b(?:tensorflow|tf)\b", "keras": r"(?<![\w.])keras\b"}
# The modules of Keras whose names people import and then use bare.
IMPORTED_FROM = re.compile(r"tf\.keras(\.(?!ops|backend|random|config|tree|distribution|activations)[\w.]+)?")
COMMON_WORDS = frozenset(
    {"device", "get", "name_scope", "random", "version", "Function", "Variable", "History", "utils"}
)
USUAL_IMPORTS = {
    "tf": "import tensorflow as tf",
    "tensorflow": "import tensorflow",
    "keras": "import keras",
    "K": "from tensorflow.keras import backend as K",
}
LAST_OPEN_KERAS = "2.12"  # Later ones hid some layers, which they still load.
REASONS = PatternRegistry()


@REASONS.on(r"Nomodulenamed(?!'\w+'$)|cannotimportname|module'?\w*'?(?:object)?hasnoattribute")
def _shadowed(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """The line that fails stands in a file that is named like the very package that the line uses."""
    shadow = SHADOW.search(case.yours.path.replace("\\", "/")) if case.yours else None
    if not (shadow and re.search(USES[shadow[1]], case.code)):
        return None
    folders = [frame.path.rpartition("/")[0] for frame in case.error.frames if frame.is_the_users]
    if len(set(folders)) > 1:  # Only a file beside the script hides a package.
        return None
    problem = f"Python imports your file {shadow[1]}.py instead of the package."
    return ErrorAdvice("file-hides-package", problem, "Rename your file, and delete its .pyc file.", clues=2)


@REASONS.on(r"Nomodulenamed'?tf(?:'|\.|$)")
def _imported_by_its_alias(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """ROS has a package of that name, so the line must ask for something of TensorFlow's."""
    asked = re.match(r"(?:from|import) +(tf\.\w+)", case.code)
    if not (asked and case.reader.has_name(asked[1])):
        return None
    problem = "tf is only a short name in your program. An import needs the real package name."
    return ErrorAdvice("imported-by-its-alias", problem, f"Write: {case.code.replace(' tf.', ' tensorflow.', 1)}")


@REASONS.on(r"name'(\w+)'isnotdefined")
def _never_imported(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    name, frames = found[1], case.error.frames
    if name in COMMON_WORDS or (frames and not frames[-1].is_the_users):
        return None
    line = USUAL_IMPORTS.get(name) or _import_from_keras(name, case)
    if line is None:
        return None
    if name in USUAL_IMPORTS and case.code and f"{name}." not in case.code:
        return None
    is_sure = name in USUAL_IMPORTS and (name != "K" or case.code)
    doubt = None if is_sure else f"Your error text does not show that you mean {name} from Keras."
    cure = f"Add {line}. In a notebook, run that cell again after a restart."
    return ErrorAdvice("never-imported", f"{name} was never imported.", cure, doubt=doubt)


def _import_from_keras(name: str, case: Case) -> str | None:
    targets = (target for target in sorted(public_suffix(case.reader, name)) if not target.other_case)
    modules = (target.name.rpartition(".")[0] for target in targets)
    module = next((module for module in modules if IMPORTED_FROM.fullmatch(module)), None)
    is_a_function = name.islower() and module not in ("tf.keras", "tf.keras.datasets")
    if module is None or (is_a_function and "_" not in name):
        return None
    return f"from tensorflow.{module.removeprefix('tf.')} import {name}"


@REASONS.on(r"Unknownlayer:'?([A-Z]\w+?)'?(?:\.|$)")
def _layer_of_another_keras(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    layer, name = found[1], f"keras.layers.{found[1]}"
    names = names_for(name)
    if not (having := names.releases(name)):
        return None
    if having & release_mask(names.package, LAST_OPEN_KERAS) and not case.reader.has_name(f"tf.{name}"):
        problem, cure = f"{layer} is a layer of Keras 2.", "Load the file with the tf_keras package."
    else:
        problem = f"The layer {layer} is in {with_title(names.package, having)}, but the program used another version."
        cure = "Load the file with one of those versions."
    cure += " If the layer is your own, pass it in custom_objects."
    return ErrorAdvice("layer-of-another-keras", problem, cure, clues=1)
