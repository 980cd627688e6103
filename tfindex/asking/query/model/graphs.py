"""Reads the nodes of a GraphDef, MetaGraph or SavedModel, with the schemas that the probe stored."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from tfindex.asking.query.model.answers import LITE
from tfindex.asking.query.model.flatbuffer import is_lite, read_operators
from tfindex.asking.query.model.parts import GraphNode, GraphPart, nodes_of
from tfindex.asking.query.reader import Reader
from tfindex.common.cache.places import StrPath
from tfindex.common.errors import TfindexError

MAX_BYTES = 2 * 1024**3  # Protobuf's own limit.
SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
EXPORT = 'Run it with `tfindex trace`, or call model.export("folder") in Keras and give that folder.'
# Files that hold a model but no TensorFlow graph: how they begin, and what to say.
OTHER_FORMATS = (
    (b"PK\x03\x04", f"is a zip archive, such as a .keras model, and holds no graph. {EXPORT}"),
    (b"\x89HDF", f"is an HDF5 (.h5) Keras model, and holds no graph. {EXPORT}"),
    (b"\x1f\x8b", "is compressed with gzip. Unpack it first."),
    (b"version https://git-lfs", "is a Git LFS pointer. Run `git lfs pull` to get the model."),
)
UNKNOWN_FIELD = re.compile(r'(\d+):\d+ : .*Message type "(?:\w+\.)*(\w+)" has no field named "(\w+)"')
EMBEDDED = re.compile(r"^( *)\[type\.[\w./]+\] *\{\r?\n(?:\1 .*\n)*+\1\}", re.MULTILINE)
TEXT_START = re.compile(r"\s*+(?:#.*+\s*+)*+([a-z_]+)\s*[:{<]")


class Graph(NamedTuple):
    kind: str
    nodes: list[GraphNode]  # Its nodes, those of library functions included, but not the calls of these.
    message: Any = None


class GraphReader:
    def __init__(self, reader: Reader) -> None:
        stored = reader.row("SELECT data FROM _blobs WHERE key = 'descriptors'")
        if stored is None:
            raise TfindexError(
                f"Reading a model needs an index of a working TensorFlow, but {reader.meta['_runtime_problem']}. "
                "Run `tfindex build --python EXE` with one."
            )
        self.pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(stored[0]).file:
            self.pool.Add(file)
        self.dtype_names = {
            value.number: value.name for value in self.pool.FindEnumTypeByName("tensorflow.DataType").values
        }

    def read(self, given: StrPath) -> Graph:
        path = model_file(given)
        if is_lite(path):  # Only its Flex ops are TensorFlow's, and those run on the CPU.
            nodes = [self.node_in(operator.node, str(path)) for operator in read_operators(path) if operator.node]
            return Graph(LITE, [GraphNode(node, GraphPart.MODEL) for node in nodes])
        if path.name.lower().endswith(".weights.h5"):
            raise TfindexError(
                f"{path} holds only weights. Load them into their model, export that, and give its folder."
            )
        data = read_bytes(path)
        for mark, description in OTHER_FORMATS:
            if data.startswith(mark):
                raise TfindexError(f"{path} {description}")
        encoding = json.detect_encoding(data)
        head = data[:65536].decode(encoding, "replace")
        if "\x12" not in head and (start := TEXT_START.match(head)):
            kind = next(
                (kind for kind in ("SavedModel", "MetaGraphDef") if self._has_field(kind, start[1])), "GraphDef"
            )
            graph = self._from_text(kind, data.decode(encoding, "replace"), path)
        else:
            # Protobuf reads most bytes as most types, so try the outermost first and see whether nodes come out.
            attempts = (self._from_bytes(kind, data) for kind in ("SavedModel", "MetaGraphDef", "GraphDef"))
            graph = next(filter(None, attempts), None)
        if graph is None:
            raise TfindexError(
                f"{path} is empty, cut off, corrupt, or not a GraphDef, MetaGraph or SavedModel. Save or copy it again."
            )
        return graph

    def node_in(self, data: bytes, file: str) -> Any:
        try:
            node = self._new("NodeDef").FromString(data)
        except (DecodeError, UnicodeError):
            raise TfindexError(f"{file} has a Flex op that is corrupt. Convert or copy the model again.") from None
        node.device = ""
        return node

    def _has_field(self, kind: str, name: str) -> bool:
        """The first field of a text file tells its kind."""
        return name in self.pool.FindMessageTypeByName(f"tensorflow.{kind}").fields_by_name

    def _new(self, kind: str) -> Any:
        return message_factory.GetMessageClass(self.pool.FindMessageTypeByName(f"tensorflow.{kind}"))()

    def _from_text(self, kind: str, text: str, path: Path) -> Graph | None:
        try:
            return _graph(
                kind, text_format.Merge(self._without_unknown_types(text), self._new(kind), descriptor_pool=self.pool)
            )
        except (text_format.Error, RecursionError, UnicodeError) as error:
            if unknown := UNKNOWN_FIELD.search(str(error)):
                raise TfindexError(
                    f'{path}, line {unknown[1]}: a {unknown[2]} has no field "{unknown[3]}". Correct its spelling. '
                    "If a newer TensorFlow wrote the file, use that version's index, or save the file as binary."
                ) from None
            raise TfindexError(
                f"{path} is a cut-off or malformed text {kind} ({str(error)[:200]}). Save it again."
            ) from None

    def _without_unknown_types(self, text: str) -> str:
        """An `Any` may hold a message of a type that no graph uses. It is blanked, with its lines kept."""
        return EMBEDDED.sub(lambda found: "\n" * found[0].count("\n"), text) if "[type." in text else text

    def _from_bytes(self, kind: str, data: bytes) -> Graph | None:
        try:
            return _graph(kind, self._new(kind).FromString(data))
        except (DecodeError, UnicodeError):
            return None


def model_file(given: StrPath) -> Path:
    path = Path(os.path.expanduser(given))
    if not path.is_dir():
        return path
    inside = sorted(file for file in path.iterdir() if file.name.lower() in SAVED_MODEL_FILES)
    if not inside:
        raise TfindexError(f"{path} has no saved_model.pb. Give a SavedModel's own folder, or a graph file.")
    return inside[0]


def read_bytes(path: Path) -> bytes:
    try:
        if (not path.is_file() and path.exists()) or path.stat().st_size > MAX_BYTES:
            raise TfindexError(f"{path} is not a file of at most {MAX_BYTES >> 30} GB, so it cannot be a graph.")
        return path.read_bytes()
    except OSError as error:
        raise TfindexError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _graph(kind: str, message: Any) -> Graph | None:
    if kind == "GraphDef":
        nodes = list(nodes_of(message, {}))
    else:
        meta_graphs = message.meta_graphs if kind == "SavedModel" else [message]
        nodes = [
            used for meta_graph in meta_graphs for used in nodes_of(meta_graph.graph_def, meta_graph.signature_def)
        ]
    return (
        Graph(kind.replace("MetaGraphDef", "MetaGraph"), nodes, message)
        if nodes and all(used.node.op for used in nodes)
        else None
    )
