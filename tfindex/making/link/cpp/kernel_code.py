"""The functions that a kernel reaches on its own device.

A call in a template names no one function: `Launch<Device, T>` has a body for the CPU and another for the GPU, often in
a file that the caller never sees. So a call leads to all its namesakes, and the device chooses among them.
"""

import re
from collections import defaultdict
from functools import cache

from tfindex.common.words import words_in
from tfindex.making.extract.cpp.facts import KernelCodeMark
from tfindex.making.extract.cpp.marks import is_kernel_code
from tfindex.making.extract.cpp.text import split_template
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.classes import Classes
from tfindex.making.link.cpp.implementations import DTYPE, Implementation
from tfindex.making.link.cpp.namesakes import SameNameSymbols
from tfindex.making.link.cpp.program import last_name
from tfindex.making.link.cpp.references import CppReferenceLinker

MAX_DISTANCE = 7
GPU_FILE = re.compile(r"_gpu\b|_gpu_|\.cu\.|/gpu_|cudnn_|numeric_options")
GPU_NAME = re.compile(r"GPU|Gpu|Cuda|CUDA|Cudnn|cuDNN")
CPU_NAME = re.compile(r"CPU|Cpu|ThreadPoolDevice|Mkl")
OTHER_BUILD = re.compile(r"ROCm|Rocm|rocm|MIOpen|Xsmm|xsmm|SYCL|TPU")
# These get a kernel's data ready. They are its arithmetic only if it is named after them.
PREPARING = re.compile(
    r"Set(Zero|One|Nan)|Fill|Transpose|Transform(Filter|Depth)|N\w\w\wToN\w\w\w|PadInput|Cast|Copy|DenseUpdate|Shuffle|Conjugate"
)


class KernelCode:
    def __init__(self, classes: Classes, references: CppReferenceLinker, own_files: set[str]) -> None:
        self.classes = classes
        self.references = references
        self.program = classes.program
        self.marks: dict[int, list[KernelCodeMark]] = {}  # By function.
        for path, facts in self.program.facts.items():
            for mark in facts.marks:
                self.marks.setdefault(self.program.first_ids[path] + mark.owner, []).append(mark)
        self._next: dict[tuple[int, str], list[int]] = {}
        self._functions = SameNameSymbols(self.program.functions, own_files, self._arguments_of)
        self._classes = SameNameSymbols(classes.by_last_name, own_files, self._arguments_of)
        # Thousands of kernels ask about the same functions.
        self.device_of = cache(self._device_of)
        self._candidates = cache(self._find_candidates)
        self._namesakes = cache(self._find_namesakes)
        self._methods_of_namesakes = cache(self._find_methods_of_namesakes)

    def own_functions(self, found: Implementation, device: str) -> list[int]:
        """The methods of its class, and those of its functor for this device."""
        own = [self.program.symbol(one) for one in sorted(found.code)]
        if found.functor:
            functor = found.functor if found.functor.symbol.kind != "method" else self._home(found.functor)
            own += self._methods_of_namesakes(functor) if functor else []
        main = [one.id for one in (found.logic, found.method) if one]
        return list(dict.fromkeys([*main, *(one.id for one in self._for_device(own, device))]))

    def reached(self, own: list[int], device: str, kernel_name: str) -> list[int]:
        """The kernel's own functions first, and then the others by their distance."""
        words = set(words_in(kernel_name))
        ring, found = own, dict.fromkeys(own)
        for _ in range(MAX_DISTANCE):
            onward = dict.fromkeys(callee for caller in ring for callee in self._callees(caller, device))
            ring = [one for one in onward if one not in found and not self._only_prepares(one, words)]
            found |= dict.fromkeys(ring)
        return list(found)

    def _only_prepares(self, function_id: int, words: set[str]) -> bool:
        symbol = self.program.symbol(function_id).symbol
        helping = _preparing_words(f"{last_name(symbol.scope)} {symbol.name}")
        return bool(helping) and words.isdisjoint(helping)

    def _device_of(self, function: IndexedSymbol) -> str | None:
        """None if it serves any."""
        symbol, home = function.symbol, self._home(function)
        spelling = " ".join([symbol.name, last_name(symbol.scope), *self._specialization(function)])
        if OTHER_BUILD.search(spelling):
            return "other"
        if GPU_NAME.search(spelling) and not symbol.name.endswith("OnCpu"):
            return "GPU"
        if CPU_NAME.search(spelling):
            return "CPU"
        parameters = symbol.parameter_types.split() if home is None or not home.symbol.specialization else []
        if GPU_FILE.search(function.path) or any(GPU_NAME.search(one) for one in parameters[:2]):
            return "GPU"
        return "CPU" if any(CPU_NAME.search(one) for one in parameters[:2]) else None

    def _home(self, function: IndexedSymbol) -> IndexedSymbol | None:
        parent = self.references.hierarchy.parents.get(function.id)
        return self.program.symbol(parent) if parent else None

    def _specialization(self, function: IndexedSymbol) -> tuple[str, ...]:
        home = self._home(function)
        return function.symbol.specialization + (home.symbol.specialization if home else ())

    def _arguments_of(self, one: IndexedSymbol) -> tuple[tuple[str, ...], str, bool]:
        return self._specialization(one), one.symbol.parameter_types, one.symbol.has_body

    def _callees(self, caller: int, device: str) -> list[int]:
        if (caller, device) not in self._next:
            self._next[caller, device] = [one.id for one in self._for_device(self._candidates(caller), device)]
        return self._next[caller, device]

    def _find_candidates(self, caller: int) -> list[IndexedSymbol]:
        """What it may call, on any device."""
        function = self.program.symbol(caller)
        called = map(self.program.symbol, sorted(self.references.callees.get(caller, ())))
        candidates = [one for callee in called if self._is_followed(callee) for one in self._namesakes(callee)]
        for spelling in function.symbol.templates:
            candidates += self._functor_methods(spelling, function)
        return candidates

    def _is_followed(self, function: IndexedSymbol) -> bool:
        return is_kernel_code(function.path) or function.id in self.marks

    def _find_namesakes(self, callee: IndexedSymbol) -> list[IndexedSymbol]:
        home = self._home(callee)
        if callee.symbol.kind == "macro" or not (
            callee.symbol.parameters or (home and home.symbol.parameters) or self._specialization(callee)
        ):
            return [callee]
        return [one for one in self._functions.of(callee) if self._is_same(one, callee)]

    def _is_same(self, one: IndexedSymbol, other: IndexedSymbol) -> bool:
        """Two files that know nothing of each other may each have a class of one name."""
        sees, homes = self.program.includes.sees, [self._home(one) or one, self._home(other) or other]
        if one.path == other.path or sees(one.path, homes[1].path) or sees(other.path, homes[0].path):
            return True
        # A template that is only declared has no symbol. Its specialisations share the header that declares it.
        headers = [set(self.program.includes.direct[home.path].values()) for home in homes]
        is_shared = any(is_kernel_code(header) for header in headers[0] & headers[1])
        return is_shared and all(home.symbol.specialization for home in homes)

    def _functor_methods(self, spelling: str, user: IndexedSymbol) -> list[IndexedSymbol]:
        """A functor that is only declared for any device has no method for a call to lead to."""
        at = self.classes.within(user, self.classes.at_line(user.path, user.symbol.line))
        named = self.classes.instantiation(split_template(spelling)[0], at) or self.classes.instantiation(spelling, at)
        if named is None or not is_kernel_code(named.cls.path) or named.cls.symbol.name.endswith(("Op", "OpBase")):
            return []
        return self._methods_of_namesakes(named.cls)

    def _find_methods_of_namesakes(self, named: IndexedSymbol) -> list[IndexedSymbol]:
        namesakes = [cls for cls in self._classes.of(named) if self._is_same(cls, named)]
        return [method for cls in namesakes for method in self._methods_of(cls)]

    def _methods_of(self, cls: IndexedSymbol, depth: int = 0) -> list[IndexedSymbol]:
        own = [method for overloads in self.classes.methods(cls).values() for method in overloads]
        own += self.classes.nested_methods(cls)
        for one in self.program.in_file(cls.path):
            if one.symbol.kind == "macro" and cls.symbol.line < one.symbol.line < cls.symbol.end_line:
                own.append(one)  # It makes methods.
        bases = self.classes.names.bases(cls) if not own and depth < MAX_DISTANCE else []
        return own + [one for base in bases for one in self._methods_of(base, depth + 1)]

    def _for_device(self, candidates: list[IndexedSymbol], device: str) -> list[IndexedSymbol]:
        """Of namesakes: those for the device, else those for any. One for a single dtype is the last choice."""
        alike: dict[tuple[str, str], list[IndexedSymbol]] = defaultdict(list)
        for one in candidates:
            if one.symbol.has_body and self.device_of(one) in (None, device):
                alike[one.symbol.scope, one.symbol.name].append(one)
        chosen: list[IndexedSymbol] = []
        for group in alike.values():
            group = [one for one in group if not DTYPE.search(" ".join(self._specialization(one)))] or group
            special = [one for one in group if self.device_of(one) == device]
            chosen += special if any(device == "GPU" or self._covers_its_device(one) for one in special) else group
        return chosen

    def _covers_its_device(self, function: IndexedSymbol) -> bool:
        """Whether it is specialised for the device alone, and so leaves nothing there to the general version."""
        home = self._home(function)
        free = {*function.symbol.parameters, *(home.symbol.parameters if home else ())}
        return all(argument in free or "Device" in argument for argument in self._specialization(function))


@cache
def _preparing_words(name: str) -> frozenset[str]:
    found = PREPARING.search(name)
    return frozenset(words_in(found[0])) if found else frozenset()
