"""Names that were never imported, packages that are absent or hidden, and methods that a tensor lacks."""

import re

from tfindex.asking.query.explain.answers import Cause
from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.explain.reasons.table import Reasons
from tfindex.asking.query.explain.your_code import your_code
from tfindex.asking.query.names.targets import public_suffix
from tfindex.asking.query.reader import Reader
from tfindex.common.history import installing
from tfindex.common.history.names import names_for
from tfindex.common.history.releases import TENSORFLOW, bits_of, in_words, release_for
from tfindex.common.tables import expanded

SHADOW = re.compile(r"(?:^|[/\\])(tensorflow|keras)\.py$")
USES = {"tensorflow": r"\b(?:tensorflow|tf)\b", "keras": r"(?<![\w.])keras\b"}
# The modules of Keras whose names people import and then use bare.
IMPORTED_FROM = re.compile(r"tf\.keras(\.(?!ops|backend|random|config|tree|distribution|activations)[\w.]+)?")
COMMON_WORDS = frozenset(
    {"device", "get", "name_scope", "random", "version", "Function", "Variable", "History", "utils"}
)
LOADERS = ("load_model", "from_config", "model_from_json")  # In these, it is a saved Lambda that lacks the name.
# Those whose releases the history does not know. pip has each under its module's name.
OTHER_PACKAGES = (
    "tensorflow_{datasets,io,federated,recommenders,ranking,decision_forests,model_optimization,transform} "
    "tensorflowjs tf_{slim,agents} keras_{cv,nlp,hub,tuner}"
)
LAST_OPEN_KERAS = "2.12"  # Later ones hid some layers, which they still load.
REASONS = Reasons()


@REASONS.on(r"Nomodulenamed(?!'\w+'$)|cannotimportname|module'?\w*'?(?:object)?hasnoattribute")
def _shadowed(_: Reader, found: re.Match[str], error: Error) -> Cause | None:
    """The line that fails stands in a file that is named like the very package that the line uses."""
    line = your_code(error.traceback)
    if not (line and (shadow := SHADOW.search(line.path))):
        return None
    package = shadow[1]
    if not re.search(USES[package], line.code or ""):
        return None
    cure = "Rename it, and delete its .pyc."
    return Cause(f"Your file {package}.py is imported in the place of the package.", cure, "likely")


@REASONS.on(r"name'(\w+)'isnotdefined")
def _never_imported(reader: Reader, found: re.Match[str], error: Error) -> Cause | None:
    name = found[1]
    if name in COMMON_WORDS or any(frame.function in LOADERS for frame in error.frames):
        return None
    if name == "keras":
        return Cause(None, "Add: import keras. An import of one of its parts does not define that name.")
    targets = (target for target in sorted(public_suffix(reader, name)) if not target.other_case)
    modules = (target.name.rpartition(".")[0] for target in targets)
    module = next((module for module in modules if IMPORTED_FROM.fullmatch(module)), None)
    is_a_function = name.islower() and module not in ("tf.keras", "tf.keras.datasets")
    if module is None or (is_a_function and "_" not in name):
        return None
    line = f"from tensorflow.{module.removeprefix('tf.')} import {name}"
    return Cause(f"{name} was never imported.", f"If Keras's is meant, add: {line}", "likely")


@REASONS.on(r"Nomodulenamed'(\w+)(?:'|$)")
def _absent_companion(reader: Reader, found: re.Match[str], error: Error) -> Cause | None:
    own = release_for(TENSORFLOW, reader.version)
    for companion in installing.companions():
        if own and companion.module == found[1] and (requirements := companion.requirements_for(own)):
            line = installing.pip_line(requirements)
            return Cause(f"{found[1]} is a package of its own.", f"For TensorFlow {own.name}: {line}")
    if found[1] in expanded(OTHER_PACKAGES):
        return Cause(f"{found[1]} is a package of its own.", f"Run pip install {found[1].replace('_', '-')}")
    return None


@REASONS.on(r"Unknownlayer:'?([A-Z]\w+?)'?(?:\.|$)")
def _layer_of_another_keras(reader: Reader, found: re.Match[str], error: Error) -> Cause | None:
    name = f"keras.layers.{found[1]}"
    names = names_for(name)
    if not (having := names.releases(name)):
        return None
    if having & bits_of(names.package, LAST_OPEN_KERAS) and not reader.has_name(f"tf.{name}"):
        problem, cure = f"{found[1]} is a layer of Keras 2.", "Load the file with the tf_keras package."
    else:
        problem = f"The layer {found[1]} is in Keras {in_words(names.package, having)}."
        cure = "Load the file with such a release."
    return Cause(problem, f"{cure} If the layer is your own, pass it in custom_objects.", "likely")


@REASONS.on(
    r"(tensorflow[a-z-]{0,20})\d[\w.]{0,20}?"
    r"(?:requires|hasrequirement)([\w-]{1,60})([<>=~!][\w.,<>=~!*]{1,80}?),butyou"
)
def _pin_is_broken(_: Reader, found: re.Match[str], error: Error) -> Cause:
    dependent, package, versions = found.groups()
    return Cause(
        f"The installed {package} is not one that this {dependent} takes.",
        f"Run {installing.pip_line([package + versions])}, and restart Python.",
    )


@REASONS.on(r"(?:Eager|Symbolic|')Tensor'objecthasnoattribute'numpy'")
def _eager_is_off(_: Reader, found: re.Match[str], error: Error) -> Cause | None:
    """At the top level of a script, no function is being traced."""
    functions = {frame.function for frame in error.frames} - {"__getattr__"}
    if functions != {"<module>"} or "inusercode" in error.context:
        return None
    return Cause(
        "The tensor has no value, though it is in no tf.function. So eager execution is off.",
        "Upgrade to TensorFlow 2, or drop the call of disable_eager_execution. In a session, write sess.run(x).",
        "likely",
    )


@REASONS.on(r"(?P<kind>Eager|Symbolic)Tensor'objecthasnoattribute'(?P<method>[a-z]\w+)'")
def _method_of_an_array(reader: Reader, found: re.Match[str], error: Error) -> Cause | None:
    method = found["method"]
    functions = (f"tf.{prefix}{method}" for prefix in ("reduce_", "math.reduce_", "math.", ""))
    function = next((name for name in functions if reader.kind_of(name) == "function"), None)
    if function is None or hasattr(str, method):  # `tf.split` is not what `text.split` means.
        return None
    other_way = ", or call x.numpy() first" if found["kind"] == "Eager" else ""
    return Cause(f"A tensor has no method {method}.", f"Use the function {function}{other_way}.")
