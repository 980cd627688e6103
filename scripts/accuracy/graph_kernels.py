"""What `trace` lists for tf.functions and Keras models, against TensorFlow's log and profiler."""

import os
from collections.abc import Iterator
from unittest.mock import patch

from subject import OWN_TRUTH, Figure, Subject, share

from tfindex.asking.trace.running import PLUMBING
from tfindex.faces.face_index import open_for_face


def measure(subject: Subject) -> Iterator[Figure]:
    """The log has every kernel that was made, run or not. The profiler has only those that ran, but not all of them."""
    script = subject.work / "program.py"
    for setting, programs in subject.truth(OWN_TRUTH / "graph_kernels.py").items():
        faults = []
        with patch.dict(os.environ, TF_ENABLE_ONEDNN_OPTS=setting), open_for_face(subject.index.path) as index:
            for name, program in programs.items():
                script.write_text(program["code"], encoding="utf-8")
                traced = index.trace([str(script)], None, None, keep_stdout_clean=True).ops
                listed = {op.runs_as or op.op for op in traced if not op.is_plumbing}
                kernels = set(program["profiled"]) & set(program["ops"]) - {"_Send"}
                ran = {op for op in kernels if not PLUMBING.fullmatch(op)}
                idle, missed = listed - set(program["ops"]), ran - listed
                if idle or missed:
                    faults.append(f"{name}: lists {sorted(idle)}, lacks {sorted(missed)}")
        state = "on" if setting == "1" else "off"
        yield share(f"oneDNN {state}: programs whose kernels are listed, and no others", len(programs), faults)
