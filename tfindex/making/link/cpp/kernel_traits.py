"""What the code that a kernel reaches says of it: its libraries, its determinism, and what it refuses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.common.kernels import GENERATED, NO_SEED, OWN_CODE, OWN_CUDA, is_onednn_op
from tfindex.common.rows import KernelDeterminismRow, KernelLibraryRow, KernelRefusalRow, KernelRow
from tfindex.making.extract.cpp.facts import MarkKind
from tfindex.making.extract.cpp.marks import LIBRARY_CALLS
from tfindex.making.extract.facts import ErrorSite
from tfindex.making.link.checks import check_row
from tfindex.making.link.cpp.implementations import Implementation
from tfindex.making.link.cpp.kernel_code import KernelCode
from tfindex.making.link.cpp.refusals import refusal_rows
from tfindex.making.store.batches import Rows

GPU_LIBRARIES = frozenset({"cuDNN", "cuBLAS", "cuSOLVER", "cuSPARSE", "cuFFT", "CUB", "NCCL", OWN_CUDA})
EITHER_DEVICE = frozenset({"Eigen"})
GENERATED_CLASS = re.compile(r"Mlir\w+(?:GPU|CPU)DT_")
ASKING = "OpDeterminismRequired"
DEVICE_TEST = re.compile(r"is_same\w*<Device, [\w:]+>")
IN_WORDS = {"seed == 0 && seed2 == 0": NO_SEED}
ONE_PATH = "it comes to this line"
HOW_IT_CHANGES = {"GetNumericOptions": "uses its library's deterministic algorithm"}


class Traits(NamedTuple):
    """The rows of all kernels with the same code, for a kernel whose id is 0."""

    libraries: list[KernelLibraryRow]
    determinism: list[KernelDeterminismRow]
    refusals: list[KernelRefusalRow]


class KernelTraits:
    def __init__(self, code: KernelCode, has_sources: bool) -> None:
        self.code = code
        self.program = code.program
        self.has_sources = has_sources  # With headers alone, to find no library says nothing.
        self.libraries: list[KernelLibraryRow] = []
        self.determinism: list[KernelDeterminismRow] = []
        self.refusals: list[KernelRefusalRow] = []
        self._known: dict[tuple[str, str, frozenset[int], str], Traits] = {}

    def rows(self) -> list[Rows]:
        return [self.libraries, self.determinism, self.refusals]

    def add(self, kernel_id: int, traits: Traits) -> None:
        self.libraries += [row._replace(kernel_id=kernel_id) for row in traits.libraries]
        self.determinism += [row._replace(kernel_id=kernel_id) for row in traits.determinism]
        self.refusals += [row._replace(kernel_id=kernel_id) for row in traits.refusals]

    def of(self, kernel: KernelRow, found: Implementation) -> Traits:
        if kernel.device not in ("CPU", "GPU"):
            return Traits([], [], [])
        if GENERATED_CLASS.match(kernel.class_name or ""):
            return Traits([KernelLibraryRow(0, GENERATED, kernel.path, kernel.line)], [], [])
        device = "CPU" if "CPUDevice" in (kernel.class_name or "") else kernel.device
        key = kernel.op, (kernel.class_name or "").partition("<")[0], found.code, device
        if key not in self._known:
            self._known[key] = self._traits(kernel._replace(id=0), found, device)
        return self._known[key]

    def _traits(self, kernel: KernelRow, found: Implementation, device: str) -> Traits:
        refusals = list(refusal_rows(self.program, kernel, found))
        if any(row.dtype is None for row in refusals):
            return Traits([], [], refusals)
        main = [one for one in (found.functor, found.logic, found.method) if one]
        own = self.code.own_functions(found, device)
        reached = self.code.reached(own, device, kernel.op)
        libraries = _of_its_format(self._libraries(reached, device), kernel.op)
        if not libraries and is_onednn_op(kernel.op) and not self.has_sources:
            libraries = [KernelLibraryRow(0, "oneDNN", None, None)]
        if not libraries and main and device == "CPU" and self.has_sources:
            libraries = [KernelLibraryRow(0, OWN_CODE, main[0].path, main[0].symbol.line)]
        determinism = [row for function in reached for row in self._determinism(function, device, function in own)]
        if any(row.effect == "changes" and row.path == main[0].path for row in determinism if main):
            determinism = [row for row in determinism if row.condition != ONE_PATH]  # It steers around that path.
        return Traits(libraries, list({row.effect: row for row in reversed(determinism)}.values()), refusals)

    def _libraries(self, reached: list[int], device: str) -> list[KernelLibraryRow]:
        """The nearest call of each. One that only moves data counts where there is no other."""
        marks = [(function, mark) for function in reached for mark in self.code.marks.get(function, ())]
        first: dict[str, KernelLibraryRow] = {}
        for function, mark in sorted(marks, key=lambda pair: pair[1].only_moves_data):
            is_of_device = mark.name in EITHER_DEVICE or (mark.name in GPU_LIBRARIES) == (device == "GPU")
            if mark.kind is MarkKind.LIBRARY and is_of_device:
                path = self.program.symbol(function).path
                first.setdefault(mark.name, KernelLibraryRow(0, mark.name, path, mark.line))
        return sorted(first.values(), key=lambda row: list(LIBRARY_CALLS).index(row.library))

    def _determinism(self, function: int, device: str, is_own: bool) -> Iterator[KernelDeterminismRow]:
        marks = [mark for mark in self.code.marks.get(function, ()) if mark.kind is MarkKind.DETERMINISM]
        if not marks:
            return
        path = self.program.symbol(function).path
        checks = [check for check in self.program.facts[path].checks if check.owner == marks[0].owner]
        refusals = [check for check in checks if ASKING in f"{check.condition} {check.when}"]
        for check in refusals:
            if device == "GPU" or "GPU" not in f"{check.when} {check.condition} {check.template}".upper():
                condition = _when_refused(check) or (None if is_own else ONE_PATH)
                message = check_row(0, check, function, path).message
                yield KernelDeterminismRow(0, "refuses", condition, message, path, check.line)
        if not refusals:
            name = self.program.symbol(function).symbol.name
            how = next((words for start, words in HOW_IT_CHANGES.items() if name.startswith(start)), None)
            for mark in marks:
                if mark.name in ("", device):
                    yield KernelDeterminismRow(0, "changes", None, how, path, mark.line)


def _of_its_format(libraries: list[KernelLibraryRow], op: str) -> list[KernelLibraryRow]:
    """One class decodes every kind of image, by the data's first bytes. The op's name tells the usual kind."""
    return sorted(libraries, key=lambda row: row.library.replace("lib", "") not in op.lower())


def _when_refused(check: ErrorSite) -> str | None:
    """The tests that lead to the error, besides those of determinism and of the device."""
    condition = check.condition or ""
    failing = condition[2:-1] if condition.startswith("!(") else f"!({condition})" if condition else ""
    tests = [test.strip() for part in (check.when or "", failing) for test in part.split("&&")]
    written = " && ".join(test for test in tests if test and ASKING not in test and not DEVICE_TEST.search(test))
    return IN_WORDS.get(written, written) or None
