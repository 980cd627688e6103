"""Starts the tracer in the indexed environment, and gives each op that it saw its kernel."""

import json
import os
import re
import shutil
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tfindex.asking.query.answers import Determinism, Place
from tfindex.asking.query.explain.answers import Explanation
from tfindex.asking.query.explain.explanation import explain
from tfindex.asking.query.explain.this_machine import installed_packages
from tfindex.asking.query.model.choice import Chooser, device_in
from tfindex.asking.query.model.keras_files import holds_code, is_keras_file, read_keras_file
from tfindex.asking.query.ops.onednn import onednn_is_on
from tfindex.asking.query.ops.traits import refusing_ops
from tfindex.asking.query.reader import Reader
from tfindex.asking.trace import tracer
from tfindex.asking.trace.waiting import run_to_its_end
from tfindex.common.errors import TfindexError
from tfindex.common.history.releases import numbers_of
from tfindex.making.locate.child import environment_for, how_it_ended

FIRST_THAT_TELLS_ITS_OPS = (1, 15)
CODE_NAME = "<code>"
TRACER = "__import__('_tfindex_tracer')"
QUIET = {"TF_CPP_MIN_LOG_LEVEL": "2", "KERAS_BACKEND": "tensorflow"}  # For all but a script, which gets no change.
PLUMBING = re.compile(
    r"_?(Eager)?Const|(Read|Assign)VariableOp|VarHandleOp|DestroyResourceOp|Identity(N)?|NoOp|Placeholder\w*|Shape(N)?"
    r"|Rank|Size|Pack|Fill|Range|ZerosLike|OnesLike|BroadcastGradientArgs|Optional\w+|Anonymous\w+|Delete\w+|Dummy\w+"
    r"|(Make|Has)?Iterator\w*|\w+Dataset(V\d)?|StatelessRandomGet\w+|VarIsInitializedOp|Variable(V2)?|Assign|StopGradient"
    r"|(Ref)?(Switch|Merge|Enter|Exit|NextIteration)|_SwitchN|LoopCond"
)


@dataclass
class Traced:
    op: str
    count: int
    dtypes: list[str]
    device: str
    within: str  # `eager`; `graph`; or `branch` of a cond, a loop or a dataset, which may run any number of times.
    user_line: str | None
    library_line: str | None
    class_name: str | None
    location: Place | None  # Of the kernel.
    certain: bool  # False in a branch: then `count` is how often the op that holds the branch ran.
    shapes: str | None = None  # Of its inputs and outputs, the first time at that line.
    is_plumbing: bool = False  # It only holds, reads or hands on values.
    runs_as: str | None = None  # The oneDNN op that took its place, and whose kernel this is.
    made_from: list[str] = field(default_factory=list)  # The ops that were fused into it.
    as_written: bool = False  # TensorFlow did not show what it made of it, so its kernel is only likely.


@dataclass
class Trace:
    ops: list[Traced]  # In the order in which each first ran.
    error: str | None  # The script's traceback, or how it ended.
    explanation: Explanation | None
    interrupted: bool
    missing: list[str]
    warnings: list[str]
    status: int | None = None  # The script's own exit status. None if Ctrl-C ended it.
    traced_functions: dict[str, int] = field(default_factory=dict)  # How often each `tf.function` was traced.
    unseen_children: bool = False  # It started other processes, whose ops are not listed.
    refusing: list[Determinism] = field(default_factory=list)  # What `enable_op_determinism` would stop.


def trace(
    reader: Reader, command: Sequence[str], code: str | None, module: str | None, keep_stdout_clean: bool
) -> Trace:
    """With `code` or `module`, all of `command` is their arguments."""
    if code is not None and module is not None:
        raise TfindexError("Give -c or -m, not both.")
    python = reader.meta["python"]
    if not python or not os.path.exists(python):
        raise TfindexError("`trace` needs the Python of the indexed TensorFlow. Run `tfindex build --python EXE`.")
    if (numbers_of(reader.version or "") or FIRST_THAT_TELLS_ITS_OPS) < FIRST_THAT_TELLS_ITS_OPS:
        raise TfindexError(
            f"`trace` needs TensorFlow 1.15 or later, not {reader.version}. Try `tfindex build --release 1.15`."
        )
    with TemporaryDirectory(prefix="tfindex-") as scratch:
        output, code_file = Path(scratch, "ops.json"), Path(scratch, "tfindex_code.py")
        shutil.copyfile(tracer.__file__, Path(scratch, "sitecustomize.py"))
        environment = _environment(python, output)
        if code is not None:
            code_file.write_text(code, encoding="utf-8", errors="replace")
            arguments = ["-c", f"exec({TRACER}.prepared({str(code_file)!a}, globals()))", *command]
        elif module is not None:
            arguments = ["-m", module, *command]
        elif is_keras_file(path := Path(_runnable(command))):
            arguments = ["-c", f"{TRACER}.run_model({str(path)!a}, {holds_code(read_keras_file(path))})"]
        else:
            arguments = [_runnable(command), *command[1:]]
        if arguments[0] == "-c":
            environment = QUIET | environment
        status = run_to_its_end([python, *arguments], environment, sys.__stderr__ if keep_stdout_clean else None)
        text = output.read_text().replace(json.dumps(str(code_file))[1:-1], CODE_NAME) if output.exists() else "{}"
    seen = json.loads(text)
    raised = seen.get("error") if status else None
    is_interrupted = status == -signal.SIGINT or (raised or "").rstrip().endswith("KeyboardInterrupt")
    warnings = reader.warnings()
    if seen.get("fault"):
        warnings.append(f"Some ops could not be traced: {seen['fault']}")
    if not (seen.get("whole") or is_interrupted):
        warnings.append("The script ended abruptly, so the ops of its last seconds are missing.")
    ending = f"SystemExit: {status}" if seen.get("whole") else f"The script ended early ({how_it_ended(status)})."
    setting = seen.get("onednn") or ""
    ops = _traced(reader, seen.get("ran", []), onednn_is_on(reader, setting))
    uncompiled = {op.op for op in ops if not op.device.startswith("XLA")}
    refusing = refusing_ops(reader, uncompiled, set(seen.get("unseeded", ())))
    return Trace(
        ops=ops,
        refusing=[one for one in refusing if not one.avoided_by],
        error=(raised or ending) if status and not is_interrupted else None,
        explanation=explain(reader, raised, installed_packages(reader), setting)
        if raised and not is_interrupted
        else None,
        interrupted=is_interrupted,
        missing=reader.atlas_release_warning(ops) + reader.missing("each kernel's line"),
        warnings=warnings,
        status=None if is_interrupted else status,
        traced_functions=seen.get("traced", {}),
        unseen_children=seen.get("children", False),
    )


def _environment(python: str, output: Path) -> dict[str, str]:
    environment = environment_for(python)
    own = {name: environment[name] for name in ["PYTHONPATH"] if name in environment}
    return environment | {
        tracer.SETTINGS: json.dumps({"output": str(output), "environment": own}),
        "PYTHONPATH": os.pathsep.join([str(output.parent), *filter(None, own.values())]),
    }


def _runnable(command: Sequence[str]) -> str:
    if not command:
        raise TfindexError('Give a script, -m MODULE, a Keras model, or code: tfindex trace -c "tf.ones(2) + 1"')
    path = os.path.expanduser(command[0])
    if os.path.isdir(path) or path.lower().endswith((".pb", ".pbtxt", ".tflite")):
        raise TfindexError(f"{path} is not a script or a Keras model. For a saved graph, use `tfindex model`.")
    if not os.path.isfile(path):
        raise TfindexError(f"{path} does not exist. Check the path; to run a line of code, put -c before it.")
    if path.lower().endswith(".weights.h5"):
        raise TfindexError(f"{path} holds only weights. Load them into their model in a script, and trace that.")
    if path.lower().endswith(".ipynb"):
        raise TfindexError(f"{path} is a notebook. Make a script of it first: jupyter nbconvert --to script")
    return path


def _traced(reader: Reader, ran: list[dict[str, Any]], has_onednn: bool) -> list[Traced]:
    chooser, found = Chooser(reader, {}), dict[str, Traced]()
    for one in ran:
        device = f"XLA_{device_in(one['device'])}_JIT" if one["compiled"] else device_in(one["device"])
        types, runs_as = {attr: tuple(names) for attr, names in one["types"]}, one["runs_as"]
        if one["as_written"] and device == "CPU":
            runs_as = chooser.replacement(one["op"], types, has_onednn)
        kernel = chooser.choose_by_types(runs_as or one["op"], device, types)
        traced = Traced(
            op=one["op"],
            count=0,
            dtypes=list(dict.fromkeys(name for _, names in one["types"] for name in names)),
            device=device,
            within=one["within"],
            certain=one["within"] != "branch",
            user_line=one["user"] and "{}:{}".format(*one["user"]),
            library_line=one["library"] and "{}:{}".format(*one["library"]),
            class_name=kernel and kernel.class_name,
            location=chooser.location_of(kernel),
            shapes=one["shapes"],
            is_plumbing=bool(PLUMBING.fullmatch(one["op"])),
            runs_as=runs_as,
            made_from=one["made_from"],
            as_written=one["as_written"] and (one["within"] != "eager" or bool(runs_as)) and not one["compiled"],
        )
        found.setdefault(repr(traced), traced).count += one["count"]
    return list(found.values())
