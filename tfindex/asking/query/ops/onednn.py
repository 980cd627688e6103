"""The op that oneDNN puts in the place of another on the CPU, and whether it does so here."""

import os

from tfindex.asking.query.ops.kernels import Attrs, Kernel, Kernels
from tfindex.asking.query.reader import Reader

SWITCH = "TF_ENABLE_ONEDNN_OPTS"
SETTINGS = {"1": True, "true": True, "0": False, "false": False}  # TensorFlow ignores any other.
NEED_A_FIT_CPU = ("bfloat16", "float16")


def onednn_is_on(reader: Reader, setting: str | None = None) -> bool:
    """`setting` is that of another process."""
    written = os.environ.get(SWITCH, "") if setting is None else setting
    return SETTINGS.get(written.lower(), reader.meta.get("onednn") == "on")


class OneDnnReplacement:
    def __init__(self, reader: Reader, row: tuple[str, str | None, str | None, int | None, str | None]) -> None:
        name, self.condition, path, line, seen_with = row
        self.name = name
        self.rule = reader.place(path, line)
        self.kernels = Kernels(reader, name)
        self.was_seen = bool(seen_with)
        self.dtypes = seen_with.split() if seen_with else self._likely_dtypes(reader)
        was_left_alone = seen_with == ""  # It needs more than a node by itself has, such as its neighbour.
        # The usual attrs meet the conditions of the ops on floats, and not those of the quantised ones.
        needs_other_attrs = seen_with is None and self.condition is not None and "float32" not in self.dtypes
        self.runs_alone = not (was_left_alone or needs_other_attrs)
        self.runs_here = self.runs_alone and onednn_is_on(reader)

    def _likely_dtypes(self, reader: Reader) -> list[str]:
        fit = " ".join(reader.column("SELECT seen_with FROM op_rewrites WHERE op = 'MatMul' AND seen_with NOT NULL"))
        registered = self.kernels.dtypes_of(self.kernels.on("CPU")) or []
        return [dtype for dtype in registered if dtype not in NEED_A_FIT_CPU or dtype in fit.split()]

    def taking(self, dtypes: list[str]) -> list[Kernel]:
        attr = self.kernels.attr or ""
        return [one for one in self.kernels.on("CPU") if any(one.takes({attr: (dtype,)}) for dtype in dtypes)]

    def kernel_for(self, attrs: Attrs) -> Kernel | None:
        """The one that runs in the place of the op's own with oneDNN on, for a node with these attrs."""
        dtypes = attrs.get(self.kernels.attr or "", ())
        if not (self.runs_alone and dtypes and set(dtypes) <= set(self.dtypes)):
            return None
        return next((kernel for kernel in self.kernels.on("CPU") if kernel.takes(attrs)), None)


def onednn_replacement_of(reader: Reader, op: str) -> OneDnnReplacement | None:
    """Returns the oneDNN op that replaces `op`, or None.

    Of several rewrite rules, it takes one with no condition first.
    """
    row = reader.row(
        """
        SELECT becomes, condition, path, line, seen_with FROM op_rewrites
        WHERE op = ? AND needs_onednn AND neighbours IS NULL ORDER BY condition NOT NULL, rewriter
        """,
        op,
    )
    return OneDnnReplacement(reader, row) if row else None


def running_kernel(kernels: Kernels, device: str, dtype: str | None) -> Kernel | None:
    """With no dtype, that for float32 if the op takes it."""
    own = kernels.accepting(device, dtype or "float32") or kernels.accepting(device, dtype)
    twin = onednn_replacement_of(kernels.reader, kernels.op.name) if device == "CPU" else None
    replacing = twin.kernel_for({twin.kernels.attr or "": (dtype or "float32",)}) if twin and twin.runs_here else None
    return replacing or next(iter(own), None)
