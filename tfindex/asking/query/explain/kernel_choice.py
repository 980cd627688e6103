"""Whose kernel an error came from, TensorFlow's own or oneDNN's. The two have many messages in common."""

import re
from typing import NamedTuple

from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.ops.onednn import onednn_is_on
from tfindex.asking.query.reader import Reader
from tfindex.common.kernels import is_onednn_op

ONEDNN_CODE = re.compile(r"/mkl[/_]|onednn")
# The paste has no white space.
RAN_ONEDNN = re.compile(r"__wrapped__+Mkl|=_Mkl\w+\[")
OWN_FILE = re.compile(r",infile[\w/]*/mkl_\w+\.(?:cc|h):\d")  # As they pass on an exception of the library.
SAYS_IT_IS_ON = "oneDNNcustomoperationsareon"
ON_A_GPU = re.compile(r"device:GPU:\d")


class KernelChoice(NamedTuple):
    ops: list[str]  # Those whose kernels may have raised it, the likeliest first.
    is_onednn: bool  # The likelier.
    is_settled: bool


def is_onednn_code(path: str) -> bool:
    return ONEDNN_CODE.search(path) is not None


def forms_of(reader: Reader, op: str) -> list[str]:
    """The other ops whose nodes get this op's name: `tf.gather` calls that of a ResourceGather `Gather`."""
    names = [prefix + op + suffix for prefix in ("", "Resource", "Batch") for suffix in ("", "V", "V2", "V3")]
    return [name for name in names if name != op and reader.has_op(name)]


def kernel_choice(reader: Reader, error: Error, named: list[str]) -> KernelChoice:
    """`named` are the ops that the paste names."""
    own = [op for op in named[:2] if not is_onednn_op(op)]
    is_eager = "__wrapped__" in error.whole
    if own and not is_eager and "{{node" in error.whole:  # A fused node has the name of the last op that went into it.
        own += reader.column(
            "SELECT DISTINCT becomes FROM op_rewrites WHERE op = ? AND neighbours NOT NULL AND becomes GLOB '_*'",
            own[0],
        )
    if own and error.has_only_a_node_name:
        own += forms_of(reader, own[0])
    rules = [
        rule
        for op in own
        for rule in reader.rows(
            "SELECT becomes, rewriter FROM op_rewrites WHERE op = ? AND needs_onednn AND neighbours IS NULL", op
        )
    ]
    named_twins = [op for op in named[:2] if op not in own]
    twins = list(dict.fromkeys(named_twins + [twin for twin, _ in rules]))
    is_logged = error.logged is not None and error.logged[0].startswith("mkl_")
    if RAN_ONEDNN.search(error.whole) or is_logged or (twins and OWN_FILE.search(error.message.squashed)):
        return KernelChoice(twins or own, is_onednn=True, is_settled=True)
    is_renamed = is_eager and any(rewriter == "eager" for _, rewriter in rules)  # The paste would have the new name.
    is_on = onednn_is_on(reader, error.onednn_setting) or SAYS_IT_IS_ON in error.whole
    is_elsewhere = error.is_compiled or error.at_graph_building or ON_A_GPU.search(error.whole)
    if is_renamed or is_elsewhere or not is_on or (own and not twins):
        return KernelChoice(own, is_onednn=False, is_settled=True)
    return KernelChoice([*twins, *own], is_onednn=bool(twins), is_settled=False)  # The dtype decides.
