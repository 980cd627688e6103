"""Imports one environment's TensorFlow, and writes its registries as JSON: `python probe.py OUT.json [rewrites]`.

This file runs in the target interpreter, which may be Python 3.6 with nothing of tfindex installed.
"""

import base64
import contextlib
import ctypes
import gc
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any, Dict, List, Optional, Set, Tuple

KERNEL_LOOKUP_MODULES = (
    "tensorflow.python.util._pywrap_kernel_registry",
    "tensorflow.python._pywrap_kernel_registry",
    "tensorflow.python.pywrap_tensorflow",
)
C_API_MODULES = ("tensorflow.python.client.pywrap_tf_session", "tensorflow.python.pywrap_tensorflow")
API_MODULE = re.compile(r"_api\.|^keras(?!\.src)|^tf_keras\.api|^tensorflow\.(keras|experimental)\b")
UNWALKED = re.compile(
    r"\._(?!_[a-z_]+__$)|\.__class__|\.raw_ops|\.compat\.v2|\.v1\.(compat|keras|layers|nn\.rnn_cell)|\.(contrib|estimator)$"
)
LOGS_ALL_KERNELS = "_ZN10tensorflow23LogAllRegisteredKernelsEv"
LOGGED_KERNEL = re.compile(r"OpKernel \('(.*)'\)")
ONEDNN_SWITCH = "TF_ENABLE_ONEDNN_OPTS"
ONEDNN_OP = re.compile(r"_Mkl(?:Native)?(\w+)")


def has_its_written_docstring(function: Any) -> bool:
    """Decorators and assignments add to it, or replace it."""
    code = getattr(inspect.unwrap(getattr(function, "fget", function)), "__code__", None)
    return code is not None and code.co_consts[:1] == (function.__doc__,)


def first_module_with(attribute: str, candidates: Tuple[str, ...]) -> Any:
    for name in candidates:
        with contextlib.suppress(ImportError):
            module = importlib.import_module(name)
            if hasattr(module, attribute):
                return module
    raise ImportError("this TensorFlow has no " + attribute)


class RegistryDumper:
    def __init__(self) -> None:
        self.tf = importlib.import_module("tensorflow")
        self.text_format = importlib.import_module("google.protobuf.text_format")
        self.types = {number: name for name, number in self.module("core.framework.types_pb2").DataType.items()}

    @staticmethod
    def module(name: str) -> Any:
        return importlib.import_module("tensorflow." + name)

    def describe(self) -> Dict[str, Any]:
        self.register_xla_kernels()
        return {
            "git_version": self.tf.__git_version__,
            "ops": self.ops(),
            "kernels": self.kernels(),
            "descriptors": base64.b64encode(self.descriptors()).decode(),
            "lite": self.lite_enums(),
            "docstrings": self.docstrings(),
            "onednn": {"default": "unknown", "rewrites": []},
        }

    def onednn(self, scratch: str) -> Dict[str, Any]:
        """The switch is read once, so only another process can turn it on."""
        rewrites, default = Rewrites(self).observed(), "on"
        if rewrites and all(tried["op"] == tried["becomes"] for tried in rewrites):
            environment, default = dict(os.environ, **{ONEDNN_SWITCH: "1"}), "off"
            subprocess.check_call([sys.executable, __file__, scratch, "rewrites"], env=environment)
            with open(scratch, encoding="utf-8") as file:
                rewrites = json.load(file)
        has_onednn = any(tried["op"] != tried["becomes"] for tried in rewrites)
        return {"default": default, "rewrites": rewrites} if has_onednn else {"default": None, "rewrites": []}

    def docstrings(self) -> Dict[str, str]:
        """Of the public classes, and of the functions and methods whose code says otherwise. Each under one name."""
        found, seen = {}, {}
        holders: List[Tuple[str, Any]] = [("tf", self.tf)]
        for prefix, holder in holders:
            for attribute in dir(holder):
                with contextlib.suppress(Exception):  # A lazy module may fail to load.
                    name = prefix + "." + attribute
                    if UNWALKED.search(name):
                        continue
                    value = getattr(holder, attribute)
                    if id(value) in seen:
                        continue
                    seen[id(value)] = value  # Kept, so that nothing else gets its id.
                    if inspect.ismodule(value):
                        holders += [(name, value)] if API_MODULE.search(value.__name__) else []
                        continue
                    if inspect.isclass(value) and inspect.ismodule(holder):
                        holders.append((name, value))
                    is_code = callable(value) or isinstance(value, property)
                    if is_code and value.__doc__.strip() and not has_its_written_docstring(value):
                        found[name] = inspect.cleandoc(value.__doc__)
        return found

    def lite_enums(self) -> Dict[str, Dict[str, int]]:
        """Before 2.2, a wheel has no schema of Lite's."""
        try:
            schema = self.module("lite.python.schema_py_generated")
        except ImportError:
            return {}
        return {
            enum: {name: code for name, code in vars(getattr(schema, enum)).items() if name.isupper()}
            for enum in ("BuiltinOperator", "TensorType")
        }

    def register_xla_kernels(self) -> None:
        """XLA registers its kernels at the first compilation. Not every build can compile."""
        for option in ("jit_compile", "experimental_compile"):
            with contextlib.suppress(Exception):
                compiled = self.tf.function(lambda x: x + 1, autograph=False, **{option: True})
                compiled(self.tf.constant(1.0))
                return

    def values(self, attr: Any) -> Optional[List[Any]]:
        """The items of an AttrValue that holds a list; None if it holds none."""
        if not attr.HasField("list"):
            return None
        return [self.plain(field.name, item) for field, items in attr.list.ListFields() for item in items]

    def plain(self, field: str, value: Any) -> Any:
        if field == "type":
            return self.types[value]
        if field == "s":
            return value.decode("utf-8", "replace")
        if field == "shape":
            return "unknown" if value.unknown_rank else str([dimension.size for dimension in value.dim])
        if field == "f":
            return float("%.7g" % value)  # noqa: UP031
        return value if field in ("i", "b") else " ".join(str(value).split())

    def default(self, attr: Any) -> Any:
        field = attr.default_value.WhichOneof("value")
        if field in (None, "list"):
            return self.values(attr.default_value)
        return self.plain(field, getattr(attr.default_value, field))

    def argument(self, arg: Any) -> Dict[str, Any]:
        return {
            "name": arg.name,
            "dtype": self.types[arg.type] if arg.type else None,
            "attr": arg.type_attr or arg.type_list_attr,
            "count": arg.number_attr,
            "ref": arg.is_ref,
        }

    def op_defs(self) -> Any:
        try:
            c_api = first_module_with("TF_GetAllOpList", C_API_MODULES)
        except ImportError:  # The first releases keep them in Python.
            return self.module("python.framework.op_def_registry").get_registered_ops().values()
        return (
            self.module("core.framework.op_def_pb2").OpList.FromString(c_api.TF_GetBuffer(c_api.TF_GetAllOpList())).op
        )

    def kernel_defs(self) -> Any:
        try:
            return self.module("python.framework.kernels").get_all_registered_kernels().kernel
        except ImportError:
            return self.logged_kernel_defs()

    def logged_kernel_defs(self) -> List[Any]:
        """Before 1.11, Python cannot ask for the kernels. The library has a C++ function that logs them all."""
        loaded = (module for name, module in list(sys.modules.items()) if "_pywrap_tensorflow" in name)
        library = ctypes.CDLL(next(module.__file__ for module in loaded if module.__file__))
        with tempfile.TemporaryFile() as log:
            standard_error = os.dup(2)
            os.dup2(log.fileno(), 2)
            try:
                getattr(library, LOGS_ALL_KERNELS)()
            finally:
                os.dup2(standard_error, 2)
            log.seek(0)
            texts = LOGGED_KERNEL.findall(log.read().decode())
        new, parse = self.module("core.framework.kernel_def_pb2").KernelDef, self.text_format.Merge
        return [parse(text, new()) for text in sorted(texts)]

    def ops(self) -> List[Dict[str, Any]]:
        return [
            {
                "name": op.name,
                "inputs": [self.argument(arg) for arg in op.input_arg],
                "outputs": [self.argument(arg) for arg in op.output_arg],
                "attrs": [
                    {
                        "name": attr.name,
                        "type": attr.type,
                        "default": self.default(attr),
                        "allowed": self.values(attr.allowed_values),
                    }
                    for attr in op.attr
                ],
                "stateful": op.is_stateful,
                "deprecation": op.deprecation.explanation if op.HasField("deprecation") else None,
            }
            for op in self.op_defs()
        ]

    def kernels(self) -> List[Dict[str, Any]]:
        find_class = first_module_with("TryFindKernelClass", KERNEL_LOOKUP_MODULES).TryFindKernelClass
        new_node = self.module("core.framework.node_def_pb2").NodeDef
        described = []
        for kernel in self.kernel_defs():
            # TensorFlow names a kernel's class only for a node, so make one that the kernel accepts.
            node = new_node(name="probe", op=kernel.op, device="/device:" + kernel.device_type + ":0")
            for constraint in kernel.constraint:
                for field, items in constraint.allowed_values.list.ListFields():
                    setattr(node.attr[constraint.name], field.name, items[0])
            if kernel.label:
                node.attr["_kernel"].s = kernel.label.encode()
            found = find_class(node.SerializeToString())
            described.append(
                {
                    "op": kernel.op,
                    "device": kernel.device_type,
                    "label": kernel.label,
                    "priority": getattr(kernel, "priority", 0),
                    "host_memory": list(kernel.host_memory_arg),
                    "constraints": [[c.name, self.values(c.allowed_values) or []] for c in kernel.constraint],
                    "class": found.decode() if isinstance(found, bytes) else found,
                }
            )
        return described

    def descriptors(self) -> bytes:
        """The schemas of SavedModel and all it holds, each file after those it imports."""
        files = importlib.import_module("google.protobuf.descriptor_pb2").FileDescriptorSet()
        seen = set()

        def add(descriptor: Any) -> None:
            if descriptor.name not in seen:
                seen.add(descriptor.name)
                for dependency in descriptor.dependencies:
                    add(dependency)
                files.file.add().ParseFromString(descriptor.serialized_pb)

        add(self.module("core.protobuf.saved_model_pb2").DESCRIPTOR)
        return bytes(files.SerializeToString())


class Rewrites:
    """Has TensorFlow prepare one node of each op that has a oneDNN twin, and sees which op it makes of it.

    The node stands in a branch that is not taken. So it needs no valid input, on which some of these kernels abort.
    """

    def __init__(self, registries: RegistryDumper) -> None:
        self.registries = registries
        self.tf = registries.tf

    def observed(self) -> List[Dict[str, str]]:
        op_defs, found = {op.name: op for op in self.registries.op_defs()}, []
        for op, dtype in self.candidates():
            with contextlib.suppress(Exception):  # The op needs more than a node of this kind has.
                becomes = self.prepared(op_defs[op], dtype)
                found.append({"op": op, "dtype": self.registries.types[dtype], "becomes": becomes})
        return found

    def candidates(self) -> List[Tuple[str, int]]:
        pairs: Set[Tuple[str, int]] = set()
        for kernel in self.registries.kernel_defs():
            twin = ONEDNN_OP.fullmatch(kernel.op)
            if twin and "Quantized" not in kernel.label:
                dtypes = [c.allowed_values.list.type for c in kernel.constraint if c.name == "T"]
                pairs.update((twin[1], dtype) for allowed in dtypes for dtype in allowed)
        return sorted(pairs)

    def prepared(self, op: Any, dtype: int) -> str:
        v1, raw = self.tf.compat.v1, self.tf.raw_ops
        config = v1.ConfigProto(inter_op_parallelism_threads=1)
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        with v1.Graph().as_default(), v1.Session(config=config) as session:
            feeds, given = {}, self.attrs_of(op)
            for arg in op.input_arg:
                fed = v1.placeholder(arg.type or self.type_of(op, arg.type_attr, dtype))
                feeds[fed] = 0
                never = raw.Switch(data=fed, pred=False)[1]
                given[arg.name] = [never, never] if arg.number_attr else never
            getattr(raw, op.name)(name="tried", **given)
            metadata, options = v1.RunMetadata(), v1.RunOptions(output_partition_graphs=True)
            session.run(session.graph.get_operation_by_name("tried"), feeds, options, metadata)
        return str(next(node.op for graph in metadata.partition_graphs for node in graph.node if node.name == "tried"))

    @staticmethod
    def type_of(op: Any, name: str, dtype: int) -> int:
        """Other type attrs get their default, or else the allowed type with the lowest number, which is float32."""
        attr = next(attr for attr in op.attr if attr.name == name)
        return dtype if name == "T" else int(attr.default_value.type or min(attr.allowed_values.list.type))

    @staticmethod
    def attrs_of(op: Any) -> Dict[str, Any]:
        window = [1] * (5 if "3D" in op.name else 4)
        usual = {"ksize": window, "strides": window, "padding": "SAME", "equation": "ab,bc->ac"}
        return {attr.name: usual[attr.name] for attr in op.attr if attr.name in usual}


def exit_with_parent() -> None:
    """For a TensorFlow that hangs while the build is killed. Only POSIX gives an orphan a new parent."""
    parent = os.getppid()
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def write(output: str, answer: Any) -> None:
    with open(output + ".part", "w", encoding="utf-8") as file:
        file.write(json.dumps(answer))
    os.replace(output + ".part", output)


def main(output: str, part: str = "all") -> None:
    gc.disable()  # Saves a sixth of the import.
    threading.Thread(target=exit_with_parent, daemon=True).start()
    own_folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != own_folder]
    if part == "rewrites":
        write(output, Rewrites(RegistryDumper()).observed())
    else:
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "0"  # The kernels of an early release are read from its log.
        os.environ.pop(ONEDNN_SWITCH, None)  # The index holds the default, and the switch counts when it is asked.
        registries = RegistryDumper()
        answer = registries.describe()
        write(output, answer)  # This stands if the next step ends the process.
        write(output, dict(answer, onednn=registries.onednn(output + ".rewrites")))
    os._exit(0)  # TensorFlow takes a second to shut down, and has hung there.


if __name__ == "__main__":
    main(*sys.argv[1:])
