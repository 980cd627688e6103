"""A failed CHECK, which ends the process with no traceback."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.common import dtypes

FIND_THE_LINE = "To see which line of your code failed, run: python -X faulthandler SCRIPT"
ENDED = "TensorFlow ended the process"
REASONS = PatternRegistry()


def _abort(rule: str, problem: str, cure: str, case: Case) -> ErrorAdvice:
    return ErrorAdvice(rule, f"{ENDED}: {problem}", cure if case.yours else f"{cure} {FIND_THE_LINE}")


@REASONS.on(r"Checkfailed:dtype\(\)==expected_dtype\(\d+vs\.\d+\)(\w+?)expected,got([a-z]+\d*)")
def _dtype(found: re.Match[str], case: Case) -> ErrorAdvice:
    read_as, held = dtypes.python_name(found[1]), dtypes.python_name(found[2])
    problem = f"a kernel read a {held} tensor as {read_as}."
    cure = (
        f"Give the variable and the values the same dtype. If the variable is {held}, write tf.cast(value, tf.{held})."
    )
    return _abort("abort-dtype", problem, cure, case)


@REASONS.on(r"Checkfailed:NDIMS==dims\(\)\((\d)vs\.(\d)\)")
def _rank(found: re.Match[str], case: Case) -> ErrorAdvice:
    wanted, given = int(found[1]), int(found[2])
    way = "Add the axis with tf.expand_dims" if given < wanted else "Remove the extra axis with tf.squeeze"
    return _abort("abort-rank", f"an op needs a tensor with {wanted} axes, but got {given}.", f"{way}.", case)


@REASONS.on(r"Checkfailed:1==NumElements\(\)\(1vs\.(\d{1,18})\)")
def _scalar(found: re.Match[str], case: Case) -> ErrorAdvice:
    problem = f"one argument of an op needs a single value, but got {found[1]}."
    return _abort("abort-scalar", problem, "Pass a single value there, not a list.", case)
