"""The answer to `model`."""

from dataclasses import dataclass, field

from tfindex.asking.query.answers import Determinism, Place, Readable, Rewrite
from tfindex.asking.query.model.choice import NodeOutcome
from tfindex.asking.query.model.parts import GraphPart

LITE = "TensorFlow Lite"


@dataclass
class Need:
    op: str
    nodes: int
    device: str
    status: str  # ok, no_kernel or unknown_op; `unknown` if this index cannot tell; `too_new` for a version in Lite.
    class_name: str | None
    location: Place | None  # Of the kernel's own code if that is known, else of its registration.
    reason: str | None
    outcome: str = NodeOutcome.RUNS  # runs, falls_back (to the CPU), fails or unknown.
    part: str = GraphPart.MODEL  # model, saver, or unused if no signature reaches it.
    kind: str = "op"  # In a Lite model: builtin, custom or flex.
    version: int | None = None  # In a Lite model, as are the types of its tensors.
    types: list[str] = field(default_factory=list)
    runs_as: str | None = None  # The oneDNN op that is likely to take its place here, and whose kernel this is.


@dataclass
class Port:
    """An input or an output of a model."""

    file: str
    direction: str  # input or output.
    name: str
    dtype: str | None
    shape: list[int | None] | None  # None where the file does not say.
    signature: str | None = None  # Of a SavedModel.
    certain: bool = True  # False for a graph's output, which is any node that nothing reads.


@dataclass
class KerasLayer:
    name: str
    class_name: str
    depth: int  # In nested models, from 0.
    input_shape: list[object] | None  # Where the file has it.
    weights: list[list[int]]  # Their shapes, in an .h5 file.


@dataclass
class KerasModel:
    path: str
    class_name: str
    keras_version: str | None  # That wrote it.
    layers: list[KerasLayer]


@dataclass
class Needs(Readable):
    files: dict[str, str]  # Each with its kind: GraphDef, MetaGraph, SavedModel, TensorFlow Lite or Keras.
    nodes: int  # Without the calls of library functions.
    ops: list[Need]
    missing: list[str]
    warnings: list[str]
    outcome: str = NodeOutcome.RUNS  # The worst among the ops that the model itself runs.
    ports: list[Port] = field(default_factory=list)
    keras_models: list[KerasModel] = field(default_factory=list)  # These files hold no graph, and so no ops.
    may_add: list[Rewrite] = field(default_factory=list)  # The ops that the optimiser may put into the graph.
    refusing: list[Determinism] = field(default_factory=list)  # What `enable_op_determinism` would stop.
    no_builtin: list[str] | None = None  # The ops that Lite would need Flex for.
