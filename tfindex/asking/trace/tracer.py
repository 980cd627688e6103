"""Notes the ops that a Python process runs, and writes them as JSON.

It is copied to a folder on PYTHONPATH as `sitecustomize`, so the interpreter itself starts, runs and ends the script.
It runs in the target interpreter, which may be Python 3.6 with nothing of tfindex installed.
"""

import atexit
import contextlib
import functools
import importlib
import importlib.machinery
import json
import os
import re
import sys
import sysconfig
import threading
import time
import traceback
import weakref
from collections import Counter, deque
from typing import Any, Iterable, Iterator, NamedTuple

SETTINGS = "TFINDEX_TRACE"  # A variable with the output's path, and the PYTHONPATH to put back, as JSON.
FIRST_SAFE_KERAS = (3, 11, 3)  # Before it, safe mode did not cover HDF5, nor every module that a file could name.
# The graphs that TensorFlow makes for its own ends, which are no `tf.function` of anybody's.
INNER_GRAPH = re.compile(r"_|Dataset_|.*(cond|while|grad|scratch_graph|keras_graph|tf_data|initialize_variables)")
LIBRARY = re.compile(r"-packages/(tensorflow(_core)?|keras|tf_keras)/")
# Every op passes through these, so their lines say nothing about it.
PLUMBING = re.compile(
    r"/(gen_\w+|execute|op_callbacks|op_def_library|ops|func_graph|constant_op|weak_tensor_ops|override_binary_operator"
    r"|tensor_conversion\w*|tensor_math_operator_overrides|sparse)\.py$|/python/(util|autograph|profiler)/|traceback_utils|/dtensor/"
)
KERAS_PROPER = re.compile(r"keras/(src/)?(layers|losses|optimizers|metrics|activations|initializers)/(?!layer\.py)")
FUNCTION_NAME = re.compile(r"(?:__inference_|__forward_)?(.*?)(?:_\d+)?")
CALLS = ("PartitionedCall", "StatefulPartitionedCall")
ONEDNN_OP = re.compile(r"_Mkl(?:Native)?(\w+)")
# TensorFlow puts a branch or a loop's body into the graph around it under such a name: `while/body/_6/add`.
INLINED = re.compile(r"/(then|else|body|cond|branch\d+)/_\d+/")
INLINED_AS = {"then_branch": "then/", "else_branch": "else/", "body": "body/", "cond": "cond/"}
EDGES = re.compile(r"_(Device)?(Arg|Retval)|_(Host)?(Send|Recv)")  # Of a graph. They compute nothing.
HOLDERS = ("Const", "Identity", "Placeholder", "ReadVariableOp", "Shape", "ShapeN")
MAX_UNCLAIMED = 32  # Graphs that wait for the call that they were made for.
MAX_NESTING = 20  # Of functions in functions. One may call itself.
SAVE_EVERY = 2.0  # Seconds. A crash leaves no time to write.
UNKNOWN_SIZE = 32  # For a dimension of a model's input that may have any.


class ExecutedOp(NamedTuple):
    op: str
    types: "tuple[tuple[str, tuple[str, ...]], ...]"
    device: str
    compiled: bool
    within: str  # `eager`, `graph`, or `branch` for a function that an op runs as often as it likes.
    user: "tuple[str, int] | None"
    library: "tuple[str, int] | None"
    runs_as: "str | None" = None  # The oneDNN op that took its place.
    made_from: "tuple[str, ...]" = ()  # The ops that were fused into it.
    as_written: bool = True  # TensorFlow did not show what it made of it.


class Written(NamedTuple):
    """A node as it was traced, under the name that it has once all calls are inlined."""

    op: str
    inputs: "list[str]"
    lines: Any


@functools.lru_cache(maxsize=None)
def whose(path: str) -> str:
    plain = path.replace("\\", "/")
    if LIBRARY.search(plain):
        return "other" if PLUMBING.search(plain) else "keras" if KERAS_PROPER.search(plain) else "library"
    is_installed = "-packages/" in plain or path.startswith((sysconfig.get_path("stdlib"), "<")) or path == __file__
    return "other" if is_installed or "__autograph_generated" in plain else "user"


def lines_of(frames: "Iterable[tuple[str, int]]") -> "tuple[tuple[str, int] | None, tuple[str, int] | None]":
    """The user's innermost line, and the most telling one of the library's. The frames come innermost first."""
    user, inner = None, []
    for path, line in frames:
        if whose(path) == "user":
            user = path, line
            break
        if whose(path) != "other":
            inner.append((path, line))
    return user, next((frame for frame in inner if whose(frame[0]) == "keras"), inner[0] if inner else None)


def shape_of(value: Any) -> str:
    shape = getattr(value, "shape", None)
    if shape is None:
        return f"[{len(value)}]" if isinstance(value, (list, tuple)) else "[]"
    if getattr(shape, "rank", 0) is None:
        return "[...]"
    sizes = shape.as_list() if hasattr(shape, "as_list") else shape
    return "[" + ",".join("?" if size is None else str(size) for size in sizes) + "]"


def module(name: str) -> Any:
    return importlib.import_module("tensorflow.python." + name)


def add_op_callback(callback: Any) -> None:
    callbacks = module("framework.op_callbacks")
    if hasattr(callbacks, "add_op_callback"):
        callbacks.add_op_callback(callback)
        return
    callbacks.op_callback(callback).__enter__()  # 1.15 has only a scope, which overlooks eager mode if that is off yet.
    eager_callbacks = module("eager.context").context().post_execution_callbacks
    if callback not in eager_callbacks:
        eager_callbacks.append(callback)


class Prepared:
    """Collects the graphs that TensorFlow makes ready to run, after it has fused, folded and replaced their ops.

    An eager op runs as such a graph too. Any thread may fetch them, so each waits here until its own call asks.
    """

    def __init__(self) -> None:
        self.contexts = module("eager.context")
        self.handle = None
        self.is_theirs = False  # The script collects them itself, as `tf.summary.trace_on` does.
        self.is_unsafe = False  # To fetch them waits for ops that run apart, and takes their errors.
        self.lock = threading.RLock()
        self.lone_nodes: dict[tuple[str, int], str] = {}  # What each op was made into, by its name and its dtype.
        self.functions: deque[Any] = deque(maxlen=MAX_UNCLAIMED)

    def start(self) -> None:
        """To switch it on now would start the devices, before the script has had its say about them."""
        cls, executors = self.contexts.Context, getattr(self.contexts, "executor", None)
        if not hasattr(cls, "enable_graph_collection") or executors is None:
            return
        initialize, collect, new_executor = cls.ensure_initialized, cls.enable_graph_collection, executors.new_executor

        def initialize_and_collect(context: Any) -> None:
            initialize(context)
            if context._context_handle is not self.handle:
                self.handle = context._context_handle
                self.is_unsafe = self.is_unsafe or context._default_is_async
                collect(context)

        def note_executor(enable_async: bool, *others: Any, **named: Any) -> Any:
            self.is_unsafe = self.is_unsafe or enable_async
            return new_executor(enable_async, *others, **named)

        def hand_over(name: str, is_theirs: bool) -> None:
            switch = getattr(cls, name)

            def switch_for_them(context: Any) -> None:
                self.fetch()
                self.is_theirs = is_theirs
                switch(context)
                if not is_theirs and context._context_handle:
                    collect(context)

            setattr(cls, name, switch_for_them)

        cls.ensure_initialized, executors.new_executor = initialize_and_collect, note_executor
        for what in ("run_metadata", "graph_collection"):
            hand_over("enable_" + what, True)
            hand_over("disable_" + what, False)

    def fetch(self) -> None:
        context = self.contexts.context()
        if self.handle is None or self.is_theirs or self.is_unsafe or context._server_def is not None:
            return
        with self.lock:
            metadata = context.export_run_metadata()
            for graphs in metadata.function_graphs if metadata else ():
                for part in graphs.partition_graphs:
                    for node in work_in(part) if len(work_in(part)) == 1 else ():
                        twin = ONEDNN_OP.fullmatch(node.op)
                        self.lone_nodes[twin[1] if twin else node.op, node.attr["T"].type] = node.op
                written = work_in(graphs.pre_optimization_graph)
                if len({node.op for node in written}) != 1 or written[0].op in CALLS:  # Else it is an eager op's.
                    self.functions.append(graphs)

    def claim_op(self, op: str, dtype: int) -> "str | None":
        return self.lone_nodes.pop((op, dtype), None)

    def claim_function(self, written: "dict[str, Written]") -> "tuple[list[Any], Any] | None":
        """Its partitions and their library. They are told by their nodes: another thread's may have come with them."""
        with self.lock:
            for position, graphs in reversed(list(enumerate(self.functions))):
                own = [part for part in graphs.partition_graphs if is_made_from(part, written)]
                if own:
                    del self.functions[position]
                    return own, graphs.post_optimization_graph.library
        return None


def work_in(graph: Any) -> "list[Any]":
    return [node for node in graph.node if not EDGES.fullmatch(node.op)]


class Tracer:
    def __init__(self, output: str) -> None:
        self.output = output
        self.tf: Any = None
        self.counts: Counter[ExecutedOp] = Counter()
        self.made: dict[tuple[str, str], Any] = {}  # The lines that made each node, by its graph's name and its own.
        self.graphs: dict[Any, Counter[ExecutedOp]] = {}
        self.op_defs: dict[str, Any] = {}
        self.saved_at = time.monotonic()
        self.lock = threading.RLock()
        self.process = os.getpid()
        self.fault: str | None = None
        self.shapes: dict[tuple[str, Any], str] = {}  # The first that each op had at each of the user's lines.
        self.traced: Counter[str] = Counter()  # The graphs that were made of each function.
        self.seen_graphs: weakref.WeakSet[Any] = weakref.WeakSet()
        self.has_children = False
        self.prepared: Any = None
        self.eager: dict[Any, dict[str, set[str]]] = {}  # By op and dtypes: what it ran as, and with which attrs.
        self.optimised: dict[str, Any] = {}  # By function. None where it was not shown.
        self.sessions: Any = weakref.WeakKeyDictionary()  # By graph, and then by what was asked for.
        self.unseeded: set[str] = set()
        self.definitions: dict[str, Any] = {}
        self.onednn_setting: str | None = None

    def start(self) -> None:
        def in_new_thread(*_: Any) -> None:
            sys.settrace(None)
            add_op_callback(on_op)

        def do_run(session: Any, handle: Any, targets: Any, fetches: Any, feeds: Any, *rest: Any) -> Any:
            asked = session_call(targets, fetches, feeds)
            graphs: list[Any] = []
            with contextlib.ExitStack() as asking:
                if handle is None and not any(rest) and asked not in self.sessions.get(session.graph, ()):
                    rest = asking.enter_context(collecting_partitions(graphs))
                results = run_session(session, handle, targets, fetches, feeds, *rest)
            self.harmless(self.on_session)(session.graph, asked, graphs)
            return results

        def call_back(functions: Any, *given: Any) -> Any:
            add_op_callback(on_op)  # TensorFlow calls Python on threads of its own.
            return call_python(functions, *given)

        self.tf = importlib.import_module("tensorflow")
        sessions, on_op = module("client.session").BaseSession, self.harmless(self.on_op)
        self.onednn_setting = os.environ.get("TF_ENABLE_ONEDNN_OPTS")
        self.prepared = Prepared()
        self.prepared.start()
        add_op_callback(on_op)
        threading.settrace(in_new_thread)  # Callbacks are each thread's own.
        run_session, sessions._do_run = sessions._do_run, do_run
        registry = module("ops.script_ops").FuncRegistry
        call_python, registry.__call__ = registry.__call__, call_back

    def watch_for_children(self) -> None:
        def note(event: str = "os.fork", details: Any = ("python",)) -> None:
            is_start = event in ("os.fork", "os.system", "os.exec", "os.posix_spawn", "subprocess.Popen")
            self.has_children = self.has_children or (is_start and (not details or "python" in str(details[:2])))

        if hasattr(sys, "addaudithook"):
            sys.addaudithook(note)
        elif hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_parent=note)

    def harmless(self, observer: Any) -> Any:
        """A fault of the tracer's must not become one of the script's."""

        def observe(*arguments: Any, **named: Any) -> None:
            try:
                observer(*arguments, **named)
            except Exception as error:
                self.fault = repr(error)

        return observe

    def on_op(self, op: Any, inputs: Any, attrs: Any, outputs: Any, op_name: Any = None, graph: Any = None) -> None:
        op = op.decode() if isinstance(op, bytes) else op
        if graph is not None:  # It is only being added to a graph. TensorFlow's stack undoes AutoGraph's rewriting.
            stack = [(frame.filename, frame.lineno) for frame in module("util.tf_stack").extract_stack()]
            name = getattr(graph, "name", "")
            lines = self.made[re.sub(r"\W", "_", name), op_name] = lines_of(reversed(stack))
            self.note_shapes(op, lines[0], inputs, outputs)
            if name and graph not in self.seen_graphs and not INNER_GRAPH.match(name):
                self.seen_graphs.add(graph)
                self.traced[name] += 1
            return
        lines = lines_of((frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(sys._getframe()))
        tensors = [tensor for tensor in [*(outputs or ()), *inputs] if hasattr(tensor, "device")]
        device = next((tensor.device for tensor in tensors if "CPU" not in tensor.device), "")
        given = dict(zip(attrs[::2], attrs[1::2])) if attrs else {}
        self.prepared.fetch()
        if self.op_def(op) is None:
            self.count(self.called(op, device), lines)
            return
        self.note_shapes(op, lines[0], inputs, outputs)
        self.note_seed(op, given.get("seed") or given.get("seed2"))
        types = self.types_of(op, given)
        made = self.made_into(op, types, attrs)
        runs_as = made if made and made != op else None
        found = Counter([ExecutedOp(op, types, device, False, "eager", *lines, runs_as, as_written=made is None)])
        for attr in self.op_def(op).attr:
            name = getattr(given.get(attr.name), "name", None) if attr.type == "func" else None
            if name and op in CALLS:
                found += self.called(name, device, op + "/")
            elif name:
                found += self.function(name, device, False, "branch")
        self.count(found, lines)

    def note_seed(self, op: str, seed: Any) -> None:
        if not seed:
            self.unseeded.add(op)

    def made_into(self, op: str, types: Any, attrs: Any) -> "str | None":
        """The op that an eager one ran as, if that was seen. TensorFlow prepares it once for each set of attrs."""
        known = self.eager.setdefault((op, types), {})
        dtype = dict(types).get("T")
        fresh = self.prepared.claim_op(op, self.tf.as_dtype(dtype[0]).as_datatype_enum if dtype else 0)
        if fresh:
            known.setdefault(fresh, set()).add(repr(attrs))
        if len(known) < 2:
            return next(iter(known), None)
        return next((made for made, spelt in known.items() if repr(attrs) in spelt), None)

    def called(self, name: Any, device: str, prefix: str = "") -> "Counter[ExecutedOp]":
        """What a call of a function runs. That is as it was traced, if TensorFlow has not shown what it made of it."""
        name = name.decode() if isinstance(name, bytes) else name
        traced = self.function(name, device, False, "graph")
        if name not in self.optimised:  # TensorFlow prepares it at its first call.
            self.optimised[name] = None
            if not all(ran.compiled for ran in traced):
                written = dict(self.inlined(name, self.definition(name).node_def, prefix))
                claimed = self.prepared.claim_function(written)
                if claimed:
                    partitions, library = claimed
                    self.optimised[name] = self.ready(partitions, library, written)
        optimised: Counter[ExecutedOp] | None = self.optimised[name]
        return traced if optimised is None else optimised

    def inlined(
        self, function: str, nodes: "Iterable[Any]", prefix: str, depth: int = 0
    ) -> "Iterator[tuple[str, Written]]":
        for node in nodes:
            inputs = [prefix + name.partition(":")[0] for name in node.input]
            yield prefix + node.name, Written(node.op, inputs, self.lines_that_made(function, node.name))
            inner = {INLINED_AS.get(name, ""): attr.func.name for name, attr in node.attr.items() if attr.func.name}
            if "branches" in node.attr:
                inner = {f"branch{i}/": one.name for i, one in enumerate(node.attr["branches"].list.func)}
            for part, name in (inner or {"": node.op}).items():
                if depth < MAX_NESTING and self.op_def(name) is None and self.definition(name):
                    yield from self.inlined(
                        name, self.definition(name).node_def, f"{prefix}{node.name}/{part}", depth + 1
                    )

    def ready(self, partitions: Any, library: Any, written: "dict[str, Written]") -> "Counter[ExecutedOp]":
        """The ops of graphs that are ready to run, each with the lines of the node that it comes from."""
        for function in library.function:  # The optimiser's own copies are nowhere else.
            self.definitions[function.signature.name] = self.definition(function.signature.name) or function
        nodes = {INLINED.sub(r"/\1/", node.name): node for part in partitions for node in part.node}
        order = {name: position for position, name in enumerate(written)}
        found: Counter[ExecutedOp] = Counter()
        for name, node in sorted(nodes.items(), key=lambda pair: order.get(pair[0], len(order))):
            if EDGES.fullmatch(node.op):
                continue
            op, runs_as = self.before_onednn(node.op)
            parts = fused_into(name, written, nodes) if op.startswith("_") else []
            source = next((part for part in parts if part.op in op), None) or origin_of(name, written)
            user, library_line = source.lines if source else (None, None)
            within = "branch" if INLINED.search(node.name) else "graph"
            found += self.inside(node, "", False, within, user)
            if not self.is_call(node):
                made_from = tuple(dict.fromkeys(part.op for part in parts)) if len(parts) > 1 else ()
                if "op_names" in node.attr:  # A chain of elementwise ops says itself what it is made from.
                    made_from = tuple(name.decode() for name in node.attr["op_names"].list.s)
                types = self.types_of_node(node)
                found[
                    ExecutedOp(op, types, node.device, False, within, user, library_line, runs_as, made_from, False)
                ] += 1
                if source and (op, user) not in self.shapes and (source.op, user) in self.shapes:
                    self.shapes[op, user] = self.shapes[source.op, user]
        return found

    def before_onednn(self, op: str) -> "tuple[str, str | None]":
        """`_MklNativeFusedConv2D` stands for `_FusedConv2D`. Some, such as `_MklSwish`, stand for no one op."""
        twin = ONEDNN_OP.fullmatch(op)
        plain = [name for name in (twin[1], "_" + twin[1]) if self.op_def(name)] if twin else []
        return (plain[0], op) if plain else (op, None)

    def note_shapes(self, op: str, user: Any, inputs: Any, outputs: Any) -> None:
        if (op, user) not in self.shapes:
            given, made = (" ".join(map(shape_of, list(some or ())[:4])) for some in (inputs, outputs))
            self.shapes[op, user] = f"{given} -> {made}".strip(" ->")

    def on_session(self, graph: Any, asked: Any, partitions: "list[Any]") -> None:
        wanted, fed = asked
        known = self.sessions.setdefault(graph, {})
        if asked not in known:
            whole = graph.as_graph_def()
            if partitions:
                known[asked] = self.ready(partitions, whole.library, dict(self.inlined("", whole.node, "")))
            else:
                nodes = [node for node in whole.node if node.name not in fed]
                known[asked] = self.nodes("", _needed(nodes, wanted), "", False, "graph")
        self.count(known[asked], (None, None))

    def count(self, found: "Counter[ExecutedOp]", lines: Any) -> None:
        with self.lock:
            for ran, times in found.items():
                self.counts[ran if ran.user else ran._replace(user=lines[0])] += times
            if time.monotonic() > self.saved_at + SAVE_EVERY:
                self.save(is_whole=False)

    def op_def(self, op: str) -> Any:
        if op not in self.op_defs:
            registry = module("framework.op_def_registry")
            self.op_defs[op] = registry.get(op) if hasattr(registry, "get") else registry.get_registered_ops().get(op)
            if not hasattr(registry, "get") and re.match("_[A-Z]", op):  # In 1.15, only a graph knows the inner ops.
                with contextlib.suppress(self.tf.errors.NotFoundError):
                    self.op_defs[op] = self.tf.Graph()._get_op_def(op)
        return self.op_defs[op]

    def types_of(self, op: str, given: "dict[str, Any]") -> "tuple[tuple[str, tuple[str, ...]], ...]":
        names = [attr.name for attr in self.op_def(op).attr if "type" in attr.type and given.get(attr.name) is not None]
        values = ((name, given[name] if isinstance(given[name], (list, tuple)) else [given[name]]) for name in names)
        return tuple((name, tuple(self.tf.as_dtype(one).base_dtype.name for one in many)) for name, many in values)

    def function(self, name: Any, device: str, compiled: bool, within: str) -> "Counter[ExecutedOp]":
        name = name.decode() if isinstance(name, bytes) else name
        key = name, device, compiled, within
        if key not in self.graphs:
            self.graphs[key] = Counter()  # It may call itself.
            function = self.definition(name)
            if function:
                compiled = compiled or ("_XlaMustCompile" in function.attr and function.attr["_XlaMustCompile"].b)
                nodes = _needed(function.node_def, [*function.ret.values(), *function.control_ret.values()])
                self.graphs[key] = self.nodes(name, nodes, device, compiled, within)
        return self.graphs[key]

    def definition(self, name: str) -> Any:
        if name not in self.definitions:
            self.definitions[name] = None
            context = module("eager.context").context()
            if not hasattr(context, "get_function_def"):
                self.fault = "this version of TensorFlow does not show what is inside a tf.function."
            else:
                with contextlib.suppress(self.tf.errors.NotFoundError):
                    self.definitions[name] = context.get_function_def(name)
        return self.definitions[name]

    def lines_that_made(self, function: str, node: str) -> Any:
        bare = FUNCTION_NAME.fullmatch(function)
        graph = re.sub(r"\W", "_", bare[1] if bare else "")
        return self.made.get((function, node)) or self.made.get((graph, node)) or (None, None)

    def nodes(
        self, function: str, nodes: "Iterable[Any]", device: str, compiled: bool, within: str
    ) -> "Counter[ExecutedOp]":
        found: Counter[ExecutedOp] = Counter()
        for node in nodes:
            user, library = self.lines_that_made(function, node.name)
            found += self.inside(node, device, compiled, within, user)
            if not self.is_call(node):
                types = self.types_of_node(node)
                found[ExecutedOp(node.op, types, node.device or device, compiled, within, user, library)] += 1
        return found

    def is_call(self, node: Any) -> bool:
        return node.op in CALLS or self.op_def(node.op) is None

    def types_of_node(self, node: Any) -> "tuple[tuple[str, tuple[str, ...]], ...]":
        return self.types_of(
            node.op, {name: attr.type or list(attr.list.type) or None for name, attr in node.attr.items()}
        )

    def inside(self, node: Any, device: str, compiled: bool, within: str, user: Any) -> "Counter[ExecutedOp]":
        """The ops of the functions that a node runs."""
        self.note_seed(node.op, any(name in node.attr and node.attr[name].i for name in ("seed", "seed2")))
        found: Counter[ExecutedOp] = Counter()
        called = [f.name for attr in node.attr.values() for f in [attr.func, *attr.list.func] if f.name]
        is_call = self.is_call(node)
        for name in called or ([node.op] if is_call else []):
            inner = self.function(name, node.device or device, compiled, within if is_call else "branch")
            for ran, times in inner.items():
                found[ran if ran.user else ran._replace(user=user)] += times
        return found

    def save(self, is_whole: bool = True) -> None:
        if os.getpid() != self.process:  # The script has forked.
            return
        with self.lock:
            answer = {
                "ran": [
                    dict(ran._asdict(), count=times, shapes=self.shapes.get((ran.op, ran.user)))
                    for ran, times in self.counts.items()
                ],
                "traced": self.traced,
                "unseeded": sorted(self.unseeded),
                "onednn": self.onednn_setting,
                "children": self.has_children
                or any(name.startswith("multiprocessing.popen") for name in list(sys.modules)),
                "error": uncaught() if is_whole else None,
                "whole": is_whole,
                "fault": self.fault,
            }
            with open(self.output + ".part", "w") as file:
                json.dump(answer, file)
            os.replace(self.output + ".part", self.output)
            self.saved_at = time.monotonic()


def origin_of(name: str, written: "dict[str, Written]") -> "Written | None":
    """The optimiser names a node of its own after the one that it replaces: `ArithmeticOptimizer/AddOpsRewrite_add`."""
    name = re.sub("/unary_ops_composition$", "", name)
    scope, _, made = name.partition("ArithmeticOptimizer/")
    words = made.rpartition("/")[2].split("_")
    names = [name, *(scope + "_".join(words[start:]) for start in range(1, len(words)))]
    return next((written[one] for one in names if one in written), None)


def is_made_from(partition: Any, written: "dict[str, Written]") -> bool:
    return any(origin_of(INLINED.sub(r"/\1/", node.name), written) for node in work_in(partition))


def fused_into(name: str, written: "dict[str, Written]", left: "dict[str, Any]") -> "list[Written]":
    """A fused node has the name of the last of its ops. The others are those before it that are gone."""
    found = [name] if name in written else []
    for one in found:
        for earlier in written[one].inputs:
            is_gone = earlier in written and earlier not in left and earlier not in found
            if is_gone and written[earlier].op not in HOLDERS + CALLS:
                found.append(earlier)
    return [written[one] for one in reversed(found)]


def session_call(targets: Any, fetches: Any, feeds: Any) -> Any:
    fed = frozenset((key.deref() if hasattr(key, "deref") else key).op.name for key in feeds)
    return tuple(one.name for one in [*targets, *fetches]), fed


@contextlib.contextmanager
def collecting_partitions(graphs: "list[Any]") -> "Iterator[tuple[Any, Any]]":
    """Gives the last arguments of a session's run, and afterwards adds the graphs that it ran to the list."""
    sessions = module("client.session")
    c_api, protos = sessions.tf_session, sessions.config_pb2
    options = c_api.TF_NewBufferFromString(protos.RunOptions(output_partition_graphs=True).SerializeToString())
    metadata = c_api.TF_NewBuffer()
    try:
        yield options, metadata
        graphs += protos.RunMetadata.FromString(c_api.TF_GetBuffer(metadata)).partition_graphs
    finally:
        c_api.TF_DeleteBuffer(options)
        c_api.TF_DeleteBuffer(metadata)


def uncaught() -> "str | None":
    """The interpreter keeps the exception that ended the script."""
    error = getattr(sys, "last_value", None)
    if error is None:
        return None
    described = traceback.TracebackException(type(error), error, getattr(sys, "last_traceback", None))
    described.stack[:] = [frame for frame in described.stack if frame[0] not in (__file__, "<string>")]
    return "".join(described.format())


def _needed(nodes: "Iterable[Any]", outputs: "Iterable[str]") -> "Iterator[Any]":
    """TensorFlow leaves out the nodes that no output needs."""
    by_name, pending, needed = {node.name: node for node in nodes}, list(outputs), set()
    while pending:
        name = pending.pop().lstrip("^").partition(":")[0]
        if name in by_name and name not in needed:
            needed.add(name)
            pending += by_name[name].input
    return (node for name, node in by_name.items() if name in needed)


class ImportWatch:
    """Starts the tracer once the script has imported TensorFlow, so that the settings it makes before that count."""

    def __init__(self, tracer: "Tracer") -> None:
        self.tracer = tracer

    def find_spec(self, name: str, *_: Any) -> Any:
        if name != "tensorflow":
            return None
        spec: Any = importlib.machinery.PathFinder.find_spec(name)
        if spec is None:
            return None
        load = spec.loader.exec_module

        def load_and_start(loaded: Any) -> None:
            sys.meta_path.remove(self)
            spec.loader.exec_module = load
            load(loaded)
            self.tracer.harmless(self.tracer.start)()

        spec.loader.exec_module = load_and_start
        return spec


def quietly_imported() -> Any:
    """TensorFlow logs a screenful as it starts, whatever its log level. A failure is raised, and so not lost."""
    original = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        tf = importlib.import_module("tensorflow")
        tf.config.experimental.list_physical_devices()
        return tf
    finally:
        os.dup2(original, 2)
        os.close(original)


def run_model(path: str, holds_code: bool) -> None:
    tf = quietly_imported()
    version = getattr(importlib.import_module("keras"), "__version__", "2") if hasattr(tf.keras, "ops") else "2"
    is_safe = tuple(map(int, re.findall(r"\d+", version)[:3])) >= FIRST_SAFE_KERAS
    with open(path, "rb") as file:
        is_archive = file.read(2) == b"PK"
    if not is_safe and (holds_code or (version == "2" and not is_archive)):
        raise RuntimeError(
            "This Keras cannot load that file without running code from it. Upgrade to Keras 3.11.3 or later or, if "
            "you trust the file, load it in a script and trace that."
        )
    model = tf.keras.models.load_model(path, compile=False, safe_mode=True)
    described = getattr(model, "_inputs_struct", None) or getattr(model, "inputs", None)
    if not described:
        raise RuntimeError("This model does not say what its inputs are. Call it in a script, and trace that.")

    def zeros(one: Any) -> Any:
        return tf.zeros([size or (UNKNOWN_SIZE if axis else 1) for axis, size in enumerate(one.shape)], one.dtype)

    inputs = tf.nest.map_structure(zeros, described)
    TRACER.counts.clear()  # Loading is no part of the model's work.
    model(inputs[0] if isinstance(inputs, list) and len(inputs) == 1 else inputs, training=False)


def prepared(path: str, names: "dict[str, Any]") -> Any:
    """The code of `-c`, from a file, since AutoGraph needs one."""
    tf = quietly_imported()
    names.update(tf=tf, keras=tf.keras, np=importlib.import_module("numpy"))
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec")


def installed() -> "Tracer":
    """Leaves the path and the environment as the script would have found them."""
    settings = json.loads(os.environ.pop(SETTINGS))
    sys.path.remove(os.path.dirname(__file__))
    del os.environ["PYTHONPATH"]
    os.environ.update(settings["environment"])
    own = sys.modules.pop(__name__)
    sys.modules["_tfindex_tracer"] = own
    try:
        importlib.import_module("sitecustomize")
    except ImportError:
        sys.modules[__name__] = own
    tracer = Tracer(settings["output"])
    sys.meta_path.insert(0, ImportWatch(tracer))
    tracer.watch_for_children()
    atexit.register(tracer.save)  # The first to be registered is the last to run.
    return tracer


if __name__ == "sitecustomize":
    TRACER = installed()
