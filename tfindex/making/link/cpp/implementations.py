"""Goes from a kernel's class to the method that computes it, the op's own logic, and its functor."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tfindex.common.words import words_in
from tfindex.making.extract.cpp.text import split_template
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.classes import Classes, LookupScope
from tfindex.making.link.cpp.program import last_name
from tfindex.making.link.cpp.templates import Instantiation, best_fit, comparable

ENTRY_METHODS = ("ComputeAsync", "Compute", "Compile")
# Their entry methods only dispatch, and every kernel derives from one of them.
FRAMEWORK_CLASSES = frozenset({"OpKernel", "AsyncOpKernel", "XlaOpKernel"})
# How the methods begin in which a subclass puts its own logic, the likeliest first.
LOGIC_PREFIXES = (
    *("MakeDataset", "Comput", "Operate", "DoCompute", "DoWork", "Do", "Build", "Create", "Invoke", "Generate"),
    *("Run", "Apply", "Launch", "Reduce", "Combine", "Compile", "Make", "Fill", "Copy"),
)
DTYPE = re.compile(
    r"(?:\w*::)*\b(q?u?int\d+(?:_t)?|b?float\w*|half|double|complex\d+|bool|tstring|Variant|ResourceHandle)\b"
)
FUNCTOR_NAME = re.compile(r"Functor|^Launch")
GENERIC_WORDS = frozenset({"op", "functor", "launch", "base", "impl", "gpu", "cpu", "kernel", "matrix", "v"})


class Implementation(NamedTuple):
    cls: IndexedSymbol | None = None
    method: IndexedSymbol | None = None
    logic: IndexedSymbol | None = None
    functor: IndexedSymbol | None = None
    cuda: tuple[str, int] | None = None
    cuda_files: tuple[tuple[str, int], ...] = ()  # All that specialise or instantiate the functor; the best first.
    code: frozenset[int] = frozenset()  # All the methods that are the kernel's own, for finding its checks.


class Implementations:
    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self.program = program = classes.program
        self._known: dict[tuple[str, tuple[str, ...], LookupScope | None, bool], Implementation] = {}
        self._cuda_files: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._mattering: dict[tuple[str, str | None], bool] = {}
        self._cuda: dict[int, tuple[tuple[str, int], ...]] = {}
        for path, facts in program.facts.items():
            for name, line in facts.gpu_mentions.items():
                self._cuda_files[name].append((path, line))

    def of(self, class_name: str, at: LookupScope | None, on_gpu: bool) -> Implementation:
        """`at` is where it is registered; None if only the runtime knows the kernel."""
        path = at.path if at else None
        # Kernels that differ in nothing but a dtype have the same code, unless something is specialised for it.
        generic, dtypes = _without_dtypes(class_name)
        key = generic, tuple([dtype if self._matters(dtype, path) else "" for dtype in dtypes]), at, on_gpu
        if key not in self._known:
            self._known[key] = self._find(class_name, at, on_gpu)
        found = self._known[key]
        return found._replace(cuda=_for_dtype(found.cuda_files, "".join(dtypes[:1]))) if found.cuda_files else found

    def _matters(self, dtype: str, path: str | None) -> bool:
        key = comparable(dtype), path
        if key not in self._mattering:
            specialised = self.classes.specialised
            self._mattering[key] = bool(specialised.visible_from(key[0], path) if path else specialised.all(key[0]))
        return self._mattering[key]

    def _find(self, class_name: str, at: LookupScope | None, on_gpu: bool) -> Implementation:
        start = self.classes.instantiation(class_name, at) if at else self._only_class(class_name)
        if start is None:  # The C API registers a function.
            function = next(iter(self.program.functions.in_file(class_name, at.path if at else "")), None)
            return Implementation(method=function, code=frozenset([function.id] if function else []))
        at = at or self._beside(start.cls)
        whole_lineage = self.classes.lineage(start, at)
        lineage = [i for i in whole_lineage if i.cls.symbol.name not in FRAMEWORK_CLASSES]
        is_xla = any(instantiation.cls.symbol.name == "XlaOpKernel" for instantiation in whole_lineage)
        entry_names = ("Compile",) if is_xla else ENTRY_METHODS
        cls = next((i.cls for i in lineage if i.cls.symbol.kind != "alias"), start.cls)
        methods = [self._methods(instantiation) for instantiation in lineage]
        entries = ((depth, own[name]) for depth, own in enumerate(methods) for name in entry_names if name in own)
        depth, method = next(entries, (0, None))
        # oneDNN's kernels do their work in `Compute`, and their subclasses only add steps to it.
        logic = None if method and "/mkl/" in method.path else _own_logic(methods[:depth])
        functor = self._functor(lineage, [m for m in (logic, method) if m], methods, at)
        code = [m for own in methods for m in own.values()] + self.classes.nested_methods(cls)
        code += self._methods(functor).values() if functor else []
        cuda_files = self._cuda_files_of(functor, lineage) if functor and on_gpu else ()
        if functor and cuda_files:
            functor = self._for_gpu(functor, cuda_files)
        return Implementation(
            cls=cls,
            method=method,
            logic=logic,
            functor=functor and self._functor_code(functor),
            cuda_files=cuda_files,
            code=frozenset(m.id for m in code),
        )

    def _beside(self, cls: IndexedSymbol) -> LookupScope:
        return self.classes.at_line(cls.path, cls.symbol.line)

    def _for_gpu(self, functor: Instantiation, cuda_files: tuple[tuple[str, int], ...]) -> Instantiation:
        """The registering file sees only the generic functor, where the CUDA files see its specialisation."""
        if functor.cls.symbol.specialization:
            return functor
        seen = [one for one in self.classes.namesakes(functor.cls, cuda_files[0][0]) if one.symbol.specialization]
        return best_fit(seen, functor.given, self.program.includes) or functor

    def _functor_code(self, functor: Instantiation) -> IndexedSymbol:
        """The functor's class, unless that only declares the method that does its work."""
        cls, method = functor.cls, self._methods(functor).get("operator()")
        is_apart = method and (method.path != cls.path or method.symbol.line > cls.symbol.end_line)
        return method if method and is_apart else cls

    def _only_class(self, class_name: str) -> Instantiation | None:
        """With no registering file, a name is trusted only if one kernel class of that shape has it."""
        name, arguments = split_template(class_name)
        classes = [
            c
            for c in self.classes.by_last_name.all(last_name(name))
            if len(c.symbol.parameters) >= len(arguments) or c.symbol.specialization
            if bool(c.symbol.parameters) == bool(arguments)
            if self._is_a_plain_kernel(c)
        ]
        exact = [c for c in classes if len(c.symbol.parameters) == len(arguments)]
        classes = exact if len({c.path for c in classes}) > 1 else classes
        return best_fit(classes, arguments, self.program.includes) if len({c.path for c in classes}) == 1 else None

    def _is_a_plain_kernel(self, cls: IndexedSymbol) -> bool:
        names = {one.cls.symbol.name for one in self.classes.lineage(Instantiation(cls, {}), self._beside(cls))}
        return "OpKernel" in names and "XlaOpKernel" not in names

    def _methods(self, instantiation: Instantiation) -> dict[str, IndexedSymbol]:
        """Of a method's explicit specialisations, the one for these template arguments."""
        arguments = (
            instantiation.given or instantiation.cls.symbol.specialization or instantiation.cls.symbol.parameters
        )
        chosen = {}
        for name, found in self.classes.methods(instantiation.cls).items():
            if len(found) == 1 and not found[0].symbol.specialization:
                chosen[name] = found[0]
            elif fit := best_fit(found, arguments, self.program.includes):
                chosen[name] = fit.cls
            elif not instantiation.given:
                chosen[name] = found[0]
        return chosen

    def _functor(
        self,
        lineage: list[Instantiation],
        main: list[IndexedSymbol],
        methods: list[dict[str, IndexedSymbol]],
        at: LookupScope,
    ) -> Instantiation | None:
        for spelling, where in self._functor_spellings(lineage, main, methods, at):
            found = self.classes.instantiation(spelling, where)
            if found is None or any(found.cls.id == instantiation.cls.id for instantiation in lineage):
                continue
            symbol = found.cls.symbol
            # The registering file may see specialisations that the kernel's header does not.
            found = (
                best_fit(self.classes.namesakes(found.cls, at.path), found.given, self.program.includes, at.path)
                or found
            )
            if last_name(symbol.scope) == "functor" or FUNCTOR_NAME.search(symbol.name):
                return found
        return None

    def _functor_spellings(
        self,
        lineage: list[Instantiation],
        main: list[IndexedSymbol],
        methods: list[dict[str, IndexedSymbol]],
        at: LookupScope,
    ) -> Iterator[tuple[str, LookupScope]]:
        """The class's template arguments, then its fields, then what its methods name."""
        for instantiation in lineage:
            yield from (
                (argument, at)
                for argument in instantiation.arguments.values()
                if "Device" not in argument or "<" in argument
            )
        for instantiation in lineage:
            yield from (
                (instantiation.filled(member), self.classes.within(instantiation.cls, at))
                for member in instantiation.cls.symbol.templates
            )
        own_words = {word for instantiation in lineage[:2] for word in _words(instantiation.cls.symbol.name)}
        homes = {m.id: instantiation for instantiation, own in zip(lineage, methods, strict=True) for m in own.values()}
        for method in (one for one in [*main, *(m for own in methods for m in own.values())] if one.symbol.templates):
            # A method that is written outside its class may give the class's parameters other names.
            home = homes[method.id]
            renamed = zip(method.symbol.specialization, home.given, strict=False)
            values = home.arguments | {name: value for name, value in renamed if name in method.symbol.parameters}
            for spelling in method.symbol.templates:
                name = last_name(split_template(spelling)[0])
                if not own_words.isdisjoint(_words(name)):  # Else it is one step among several.
                    yield home._replace(arguments=values).filled(spelling), self.classes.within(method, at)

    def _cuda_files_of(self, functor: Instantiation, lineage: list[Instantiation]) -> tuple[tuple[str, int], ...]:
        if any("CPUDevice" in comparable(value) for value in lineage[0].arguments.values()):
            return ()  # Registered for the GPU, but run on the host.
        cls, sees = functor.cls, self.program.includes.sees
        if cls.id not in self._cuda:
            declarers = {c.path for c in self.classes.namesakes(cls, cls.path)}
            places = (p for p in self._cuda_files.get(cls.symbol.name, ()) if any(sees(p[0], d) for d in declarers))
            self._cuda[cls.id] = tuple(sorted(places, key=lambda p: (not p[0].endswith(".h"), len(p[0]), p)))
        return self._cuda[cls.id]


@cache
def _without_dtypes(class_name: str) -> tuple[str, tuple[str, ...]]:
    """The name with its dtypes left out, and those dtypes."""
    return DTYPE.sub("", class_name), tuple(DTYPE.findall(class_name))


@cache
def _for_dtype(cuda_files: tuple[tuple[str, int], ...], dtype: str) -> tuple[str, int]:
    """A functor that is slow to compile is instantiated in one file for each dtype, which the file's name gives."""
    dtype = dtype.removesuffix("_t")
    for word in (dtype, dtype.rstrip("0123456789")):
        for path, line in cuda_files:
            if word and re.search(rf"_{word}[_.]", path.rpartition("/")[2]):
                return path, line
    return cuda_files[0]


@cache
def _words(name: str) -> set[str]:
    return {word for word in words_in(name) if word.isalpha()} - GENERIC_WORDS


def _own_logic(subclasses: list[dict[str, IndexedSymbol]]) -> IndexedSymbol | None:
    for own in subclasses:
        for prefix in LOGIC_PREFIXES:
            for name, method in own.items():
                if name.startswith(prefix) and name != last_name(method.symbol.scope):
                    return method
    return None
