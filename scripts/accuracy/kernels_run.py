"""The first kernel that `query` names, against the one that TensorFlow's log shows, with oneDNN on and off."""

import os
from collections.abc import Iterator
from unittest.mock import patch

from subject import OWN_TRUTH, Figure, Subject, share


def measure(subject: Subject) -> Iterator[Figure]:
    truth = subject.truth(OWN_TRUTH / "kernels_run.py")
    for setting, functions in truth.items():
        calls = [(name, dtype, ran) for name, by_dtype in functions.items() for dtype, ran in by_dtype.items()]
        unnamed, wrong, wrong_as_known, of_the_op, wrong_kernel = [], [], [], [], []
        with patch.dict(os.environ, TF_ENABLE_ONEDNN_OPTS=setting):
            for name, dtype, ran in calls:
                answer = subject.index.query(name, device="CPU", dtype=dtype)
                if answer.op is None or not answer.op.kernels:
                    unnamed.append(f"{name} {dtype}")
                    continue
                first = answer.op.kernels[0]
                if answer.op.name in truth["0"][name].get(dtype, ()):
                    of_the_op.append(name)
                    wrong_kernel += [] if (first.runs_as or answer.op.name) in ran else [f"{name} {dtype}"]
                if (first.runs_as or answer.op.name) not in ran:
                    wrong.append(f"{name} {dtype}: {first.runs_as or answer.op.name}, not {' '.join(ran)}")
                    has_other_ops = answer.forms or sum(run.usual for run in answer.ops_run) > 1  # The answer says so.
                    if first.certainty == "known" and not has_other_ops:
                        wrong_as_known.append(wrong[-1])
        state = "on" if setting == "1" else "off"
        yield share(f"oneDNN {state}: calls for which a kernel is named", len(calls), unnamed)
        yield share("of those, the first kernel named is one that ran", len(calls) - len(unnamed), wrong)
        yield share("of the calls whose op is the one named, the kernel is right", len(of_the_op), wrong_kernel)
        yield Figure("wrong, and stated as known", str(len(wrong_as_known)), wrong_as_known)
