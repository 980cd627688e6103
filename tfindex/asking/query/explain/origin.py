"""Decides, once for each error, whose it is and which TensorFlow and Keras raised it."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from tfindex.asking.query.explain.frames import TracebackFrame
from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.explain.this_machine import (
    installed_packages,
    program_in_this_project,
    ran_on_this_installation,
)
from tfindex.asking.query.reader import Reader
from tfindex.common.history import installing
from tfindex.common.history.releases import TENSORFLOW, every_release, numbers_of, release_for, release_mask

# Packages that exist only to work with TensorFlow, and the files of that kind in others.
FAMILY = re.compile(
    r"tensorflow\w*|tf|tf_\w+|tf(lite|learn|agents|js)\w*|\w*keras\w*|tensorboard\w*|ai_edge_litert|object_detection"
    r"|official|nets|mrcnn|rl|segmentation_models|efficientnet"
)
FAMILY_FILE = re.compile(r"/modeling_tf_|/tf_utils\.py")
NAMES_TENSORFLOW = re.compile(
    r"(?i:tensorflow|keras|tflite)|\btf\.|\[Op:|\{\{(?:function_)?node|OP_REQUIRES|with input shapes|DT_[A-Z]"
    r"|Graph execution error|Exception encountered when calling|in user code|(?:Eager|Symbolic)Tensor"
    r"|local_(?:xla|tsl)|DatasetV2|GradientTape|ResourceVariable|TensorShape\b|_(?:Batch|Map|Prefetch|TensorSlice)Dataset"
)
# XLA, gRPC and ONNX Runtime have some of these too.
HINTS_AT_TENSORFLOW = re.compile(
    r"(?:InvalidArgument|FailedPrecondition|ResourceExhausted|Unimplemented|OutOfRange|DataLoss|\bInternal)Error"
    r"|\bNotFoundError|INVALID_ARGUMENT|ConverterError|\bInterpreter\b"
)
# Libraries whose names and messages are like TensorFlow's, by the words that show each in a message or a line of code.
NAMESAKES = {
    "torch": r"(?i:torch)|(?<![\w.])(?:optim|F)\.|\.cuda\(\)",
    "jax": r"(?i:\bjax)|\bjnp\.|\boptax|\bflax|XlaRuntimeError",
    "cv2": r"cv2|(?i:opencv)",
    "onnx": r"(?i:onnx)",
    "paddle": r"(?i:paddle)",
    "mxnet": r"(?i:mxnet)|\bmx\.",
    "cupy": r"(?i:cupy)",
    "sklearn": r"sklearn",
    "scipy": r"\bscipy\.",
    "grpc": r"RpcError",
}
FRAMEWORKS = ("torch", "jax", "paddle", "mxnet")  # An error in their code is theirs, whatever it names.
IMPORTED = re.compile(r"(?:from|import) +([A-Za-z_]\w*)")
IMPORTS_TENSORFLOW = re.compile(r"(?m)^\s*(?:from|import) .*\b(?:tensorflow|keras|tf_keras)\b")
USES_TENSORFLOW = re.compile(r"(?<![\w.])(?:(?:tf|tf1|K)\.|(?:keras|tensorflow|tf_keras)\b)")
# The name of an environment or of a project's folder is often `tensorflow`, and shows nothing.
FOLDERS = re.compile(r"""File "[^\n]*|[^\s'"(]{0,300}-packages[/\\]|envs[/\\][\w.-]+""")
# What only some releases of TensorFlow put in a paste, once its white space is out and its slashes are forward.
KERAS_3 = r"keras\._tf_keras|(?<!tf_)keras[/.]src[/.](backend[/.]\w+/|trainers|ops/|legacy/|layers/layer\.py|tree/)"
KERAS_3 += r"|(?<!tf_)keras[/.]src[/.]models[/.](model|functional|sequential)\b|Argumentsreceivedby\w+\.call\(\)"
KERAS_2 = r"tf_keras[/.]|keras[/.](src[/.])?engine[/.]\w+\.|python/keras/|keras\.api\._v|Callargumentsreceived"
RELEASE_MARKS = (
    (r"tensorflow_core", "1.15-2.1"),
    (r"tensorflow/contrib/|\._api\.v1\.", "-1.15"),
    (r"tensorflow(_core)?\._api\.v2\.", "2.0-"),
    (KERAS_3, "2.16-"),
    (r"-packages/keras/src/engine/", "2.13-2.15"),
    (r"-packages/keras/(engine|layers|models\.py|backend/tensorflow_backend|utils/\w+_utils|saving/\w\w)", "-2.12"),
    (r"(?<!python\.)(?<!_)keras\.api\._v2", "2.6-2.15"),
    (r"tensorflow/python/keras/engine/training(_\w+)?\.py", "1.9-2.5"),
    (r"\[\[Node:", "-1.11"),
    (r"\(op:'\w+'\)withinputshapes", "-2.1"),
    (r"Graphexecutionerror", "2.8-"),
    (r"'module'objecthasnoattribute", "-2.1"),  # As Python 2 puts it.
    (r"framework\.errors\.\w+Error", "0.12"),
)
WITH_KERAS_2 = "-2.15"
PYTHON = re.compile(r"(?i)[/]python([23])\.?(\d{1,2})(?:-\d\d|\.\d+)?/")


class Owner(Enum):
    TENSORFLOW = auto()  # Its frames or its marks show that TensorFlow, Keras or a package for them is in it.
    YOUR_USE_OF_IT = auto()  # Python raised it in code of the user's that uses TensorFlow.
    UNDETERMINED = auto()
    ANOTHER_LIBRARY = auto()


WITH_TENSORFLOW = (Owner.TENSORFLOW, Owner.YOUR_USE_OF_IT)


class ErrorOwnership(NamedTuple):
    owner: Owner
    library: str | None = None


class Origin(NamedTuple):
    owner: Owner
    library: str | None  # The package, other than TensorFlow and Keras, in whose code it arose.
    releases: int  # Of TensorFlow, that can have raised it.
    keras: int | None  # The major version that was running, if the paste or the installation tells.
    installed: Mapping[str, str] | None  # The packages of the Python that raised it, where that is at hand.
    is_in_this_project: bool  # So the files that it names can be looked at.

    @property
    def is_tensorflows(self) -> bool:
        return self.owner is Owner.TENSORFLOW

    @property
    def shows_tensorflow(self) -> bool:
        return self.owner in WITH_TENSORFLOW

    def is_another_release(self, reader: Reader) -> bool:
        """Than the indexed one."""
        own = release_for(TENSORFLOW, reader.version)
        return own is not None and not self.releases & own.bit


def origin_of(reader: Reader, error: Error, installed: Mapping[str, str] | None) -> Origin:
    """`installed` is given by whoever started the process that failed."""
    if installed is None and ran_on_this_installation(reader, error.frames):
        installed = installed_packages(reader)
    owner, library = whose(error)
    program = program_in_this_project(error.frames)
    if owner is Owner.UNDETERMINED and program and IMPORTS_TENSORFLOW.search(program) and not _namesake_in(program):
        owner = Owner.YOUR_USE_OF_IT
    text = error.context.replace("\\", "/")
    releases = _releases(text, installed or {})
    return Origin(
        owner=owner,
        library=library,
        releases=releases,
        keras=_keras(text, releases, installed or {}),
        installed=installed,
        is_in_this_project=program is not None,
    )


def whose(error: Error) -> ErrorOwnership:
    """The frames below the user's last one decide. Where there are none, the message and the user's line do."""
    frames = [frame for frame in error.frames if not frame.only_passes_on]
    last_own = max((place for place, frame in enumerate(frames) if frame.is_the_users), default=-1)
    below = frames[last_own + 1 :]
    library = below[-1].package if below and not below[-1].is_tensorflows else None
    said = FOLDERS.sub("", error.text)
    if any(map(_is_of_the_family, below)) or (NAMES_TENSORFLOW.search(said) and library not in FRAMEWORKS):
        return ErrorOwnership(Owner.TENSORFLOW, library)
    if library and error.is_about_a_name and USES_TENSORFLOW.search(below[-1].code or ""):
        return ErrorOwnership(Owner.TENSORFLOW, library)  # An old Python does not name the module that lacks the name.
    if library:
        return ErrorOwnership(Owner.ANOTHER_LIBRARY, library)
    if (
        not frames and (named := TracebackFrame(error.text).package) and not FAMILY.fullmatch(named)
    ):  # By a path in the message.
        return ErrorOwnership(Owner.ANOTHER_LIBRARY, named)
    code = (frames[-1].code or "") if frames else ""
    uses_tensorflow = bool(USES_TENSORFLOW.search(code))
    if namesake := _namesake_in(said) or (not uses_tensorflow and _namesake_in(code)):
        return ErrorOwnership(Owner.ANOTHER_LIBRARY, namesake)
    around = FOLDERS.sub("", error.around) if not frames or error.is_the_compilers else ""
    nearby, is_named_nearby = _namesake_in(around), NAMES_TENSORFLOW.search(around)
    if nearby and not is_named_nearby:
        return ErrorOwnership(Owner.ANOTHER_LIBRARY, nearby)
    if HINTS_AT_TENSORFLOW.search(said) or (is_named_nearby and not nearby):
        return ErrorOwnership(Owner.TENSORFLOW)
    if imported := IMPORTED.match(code):
        return (
            ErrorOwnership(Owner.YOUR_USE_OF_IT)
            if FAMILY.fullmatch(imported[1])
            else ErrorOwnership(Owner.ANOTHER_LIBRARY, imported[1])
        )
    outer = " ".join(frame.code or "" for frame in frames if frame.is_the_users)
    return ErrorOwnership(Owner.YOUR_USE_OF_IT if USES_TENSORFLOW.search(outer) else Owner.UNDETERMINED)


def _is_of_the_family(frame: TracebackFrame) -> bool:
    return bool(FAMILY.fullmatch(frame.package or "") or FAMILY_FILE.search(frame.path))


def _namesake_in(text: str) -> str | None:
    return next((library for library, words in NAMESAKES.items() if re.search(words, text)), None)


def _releases(text: str, installed: Mapping[str, str]) -> int:
    """Marks that contradict the earlier ones are passed over."""
    names = (TENSORFLOW, "tensorflow-cpu", "tensorflow-gpu", "tensorflow-intel", "tensorflow-macos")
    if release := next(filter(None, (release_for(TENSORFLOW, installed.get(name)) for name in names)), None):
        return release.bit
    bits = every_release(TENSORFLOW)
    found = [release_mask(TENSORFLOW, spans) for mark, spans in RELEASE_MARKS if re.search(mark, text)]
    if python := PYTHON.search(text):
        found.append(installing.with_python(f"{python[1]}.{python[2]}"))
    for marked in found:
        bits = bits & marked or bits
    return bits


def _keras(text: str, releases: int, installed: Mapping[str, str]) -> int | None:
    """A message may name a class of the Keras that saved a file, so the frames come first."""
    frames_first = (" ".join(re.findall(r"keras/[\w/]+\.py|tf_keras/|python/keras/", text)), text)
    for shown in frames_first:
        if re.search(KERAS_3, shown):
            return 3
        if re.search(KERAS_2, shown):
            return 2
    if numbers := numbers_of(installed.get("keras", "")):
        return max(numbers[0], 2)
    return None if releases & ~release_mask(TENSORFLOW, WITH_KERAS_2) else 2
