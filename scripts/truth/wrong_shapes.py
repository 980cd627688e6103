"""Calls ops with one input of a wrong rank or size, with oneDNN on and off: `python wrong_shapes.py OUT.json`.

Standard input has a JSON line for each op: its name, the dtype of each input, and the attrs that it needs.
"""

import json
import os
import re
import sys
import tempfile
import traceback
from itertools import product

from kernel_log import logs, main, mark, place

RANKS = (1, 0, 2, 4, 3)
MAX_TRIES = 40


def provoke(tf, op, inputs, attrs):
    """For each input, the first wrong shape that a call which works otherwise refuses."""

    def call(shapes):
        tensors = {
            name: tf.fill(shape, "1") if dtype == "string" else tf.cast(tf.ones(shape), dtype)
            for (name, dtype), shape in zip(inputs.items(), shapes)
        }
        mark("call")
        try:
            getattr(tf.raw_ops, op)(**tensors, **attrs)
        except (tf.errors.OpError, TypeError, ValueError) as error:
            return {"message": getattr(error, "message", "Python"), "paste": traceback.format_exc()}
        return None

    by_rank = sorted(product(RANKS, repeat=len(inputs)), key=lambda ranks: sum(map(RANKS.index, ranks)))
    tries = ([[size] * rank for rank in ranks] for size in (2, 1) for ranks in by_rank[: MAX_TRIES * len(inputs)])
    good = next((shapes for shapes in tries if call(shapes) is None), None)
    for position, name in enumerate(inputs if good else ()):
        wrong = ([1, 1, 1], [], [1], [3] * len(good[position]))
        raised = next(filter(None, (call([*good[:position], one, *good[position + 1 :]]) for one in wrong)), None)
        if raised:
            mark("raised " + json.dumps({"op": op, "input": name, "call": f"{op}({name})", **raised}))


def cases():
    with open(os.environ["WRONG_SHAPES"]) as file:
        return [json.loads(line) for line in file]


def run_cases(start):
    import tensorflow as tf

    for case in cases()[start:]:
        mark("begin")
        try:
            provoke(tf, *case)
        except (tf.errors.OpError, TypeError, AttributeError):
            continue  # No tensor of that dtype can be made so.


def errors(setting):
    found = []
    for log in "".join(logs(__file__, cases(), setting)).split("\n@@ call\n"):
        raised = re.search(r"^@@ raised (.*)", log, re.MULTILINE)
        if raised:
            error = json.loads(raised[1])
            found.append({**error, **place(log, error["paste"])})
    return found


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile("w") as given:
        if "WRONG_SHAPES" not in os.environ:  # Children read the cases from there.
            print(sys.stdin.read(), file=given, flush=True)
            os.environ["WRONG_SHAPES"] = given.name
        main(run_cases, errors)
