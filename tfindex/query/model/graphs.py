"""Reads the nodes of a GraphDef, MetaGraph or SavedModel, with the schemas that the probe stored."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from tfindex.cache import StrPath
from tfindex.errors import TfindexError
from tfindex.query.reader import Reader

MAX_BYTES = 2 * 1024**3  # Protobuf's own limit.
SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
EXPORT = 'Load it with Keras and call model.export("folder"), then give that folder.'
# Files that hold a model but no TensorFlow graph: where their mark stands, the mark, and what to say.
OTHER_FORMATS = (
    (0, b"PK\x03\x04", f"is a zip archive, such as a .keras model, and holds no graph. {EXPORT}"),
    (0, b"\x89HDF", f"is an HDF5 (.h5) Keras model, and holds no graph. {EXPORT}"),
    (
        4,
        b"TFL3",
        "is a TensorFlow Lite model, whose ops are not TensorFlow's. Give the SavedModel it was converted from.",
    ),
    (0, b"\x1f\x8b", "is compressed with gzip. Unpack it first."),
    (0, b"version https://git-lfs", "is a Git LFS pointer. Run `git lfs pull` to get the model."),
)
SAVER = re.compile(r"save(_\d+)?/|__inference__traced_(save|restore)_")
TEXT_START = re.compile(r"\s*+(?:#.*+\s*+)*+([a-z_]+)\s*[:{<]")
# The first field of a text file tells its kind.
TEXT_KINDS = {
    "SavedModel": ("saved_model_schema_version", "meta_graphs"),
    "GraphDef": ("node", "library", "versions", "version", "debug_info"),
}


class Graph(NamedTuple):
    kind: str
    nodes: list[Any]  # NodeDefs, those of library functions included.
    saver_nodes: list[Any]  # Those that only save and restore checkpoints. They are not in `nodes`.
    functions: set[str]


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
        data = read_bytes(path)
        for offset, mark, description in OTHER_FORMATS:
            if data.startswith(mark, offset):
                raise TfindexError(f"{path} {description}")
        encoding = json.detect_encoding(data)
        head = data[:65536].decode(encoding, "replace")
        if "\x12" not in head and (start := TEXT_START.match(head)):
            kind = next((kind for kind, fields in TEXT_KINDS.items() if start[1] in fields), "MetaGraphDef")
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

    def _new(self, kind: str) -> Any:
        return message_factory.GetMessageClass(self.pool.FindMessageTypeByName(f"tensorflow.{kind}"))()

    def _from_text(self, kind: str, text: str, path: Path) -> Graph | None:
        try:
            return _graph(
                kind, text_format.Merge(text, self._new(kind), allow_unknown_field=True, descriptor_pool=self.pool)
            )
        except (text_format.Error, RecursionError, UnicodeError) as error:
            raise TfindexError(
                f"{path} is a cut-off or malformed text {kind} ({str(error)[:200]}). Save it again."
            ) from None

    def _from_bytes(self, kind: str, data: bytes) -> Graph | None:
        try:
            return _graph(kind, self._new(kind).FromString(data))
        except (DecodeError, UnicodeError):
            return None


def model_file(given: StrPath) -> Path:
    path = Path(given).expanduser()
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
    graphs = list(_graph_defs(kind, message))
    functions = [function for graph in graphs for function in graph.library.function]
    groups: dict[bool, list[Any]] = {False: [], True: []}
    for node in (node for graph in graphs for node in graph.node):
        groups[SAVER.match(node.name) is not None].append(node)
    for function in functions:
        groups[SAVER.match(function.signature.name) is not None].extend(function.node_def)
    if not (every := groups[False] + groups[True]) or not all(node.op for node in every):
        return None
    return Graph(
        kind.replace("MetaGraphDef", "MetaGraph"),
        groups[False],
        groups[True],
        {function.signature.name for function in functions},
    )


def _graph_defs(kind: str, message: Any) -> Iterator[Any]:
    if kind == "SavedModel":
        yield from (meta_graph.graph_def for meta_graph in message.meta_graphs)
    else:
        yield message.graph_def if kind == "MetaGraphDef" else message
