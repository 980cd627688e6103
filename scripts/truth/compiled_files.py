"""Which file registers each op and holds each kernel's method, by the libraries: `python compiled_files.py OUT`.

It needs Linux on x86-64, gcc and readelf. A preloaded library notes who makes each op while TensorFlow is imported,
and the symbol table tells that function's file. A method's files are those that its code names through `__FILE__`, and
the one that it was compiled in.
"""

import bisect
import json
import mmap
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict, namedtuple

NEW_OP = "_ZN10tensorflow12OpDefBuilderC1ENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
WATCHER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>

void NEW_OP(void *builder, char **name) {
    void *frames[8];
    Dl_info in;
    int depth = backtrace(frames, 8);
    for (int i = 1; i < depth && dladdr(frames[i], &in); i++)
        printf("%s\\t%s\\t%lu\\n", *name, in.dli_fname, (unsigned long)((char *)frames[i] - (char *)in.dli_fbase));
    fflush(stdout);
    void *framework = dlopen("libtensorflow_framework.so.2", RTLD_NOLOAD | RTLD_LAZY);
    ((void (*)(void *, char **))dlsym(framework, "NEW_OP"))(builder, name);
}
""".replace("NEW_OP", NEW_OP)
SYMBOL = re.compile(r"\s*\d+: (\w+) +(\w+) (FILE|FUNC) +(\w+) +\w+ +(?!UND)\w+ ?(.*)")
METHOD = re.compile(r"(\w+)::(Compute|ComputeAsync)\(tensorflow::OpKernelContext\*[^{}]*\)(?:@.*)?$")
MANGLED_METHOD = re.compile(r"_ZN10tensorflow(\d+)(\w+)7ComputeEPNS_15OpKernelContextE(?:@.*)?$")  # Past readelf.
LOADS_AN_ADDRESS = re.compile(rb"[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d](....)", re.DOTALL)
PATH = re.compile(rb"(?:\./)?(tensorflow/[\w/.-]+\.(?:cc|h))\0")

Function = namedtuple("Function", "start size name file")


class Library:
    def __init__(self, path):
        self.path = path
        self.functions, file = [], None
        for line in subprocess.check_output(["readelf", "-sWC", path], universal_newlines=True).splitlines():
            symbol = SYMBOL.match(line)
            if symbol and symbol[3] == "FILE":
                file = symbol[5]
            elif symbol:
                own_file = file if symbol[4] == "LOCAL" else None
                self.functions.append(Function(int(symbol[1], 16), int(symbol[2], 0), symbol[5], own_file or ""))
        self.functions.sort()
        self.placed = [function for function in self.functions if function.file]
        self.starts = [function.start for function in self.placed]

    def file_at(self, address):
        function = self.placed[bisect.bisect(self.starts, address) - 1] if self.placed else None
        is_inside = function and function.start <= address <= function.start + function.size
        return function.file if is_inside else None

    def methods(self):
        headers = subprocess.check_output(["readelf", "-lW", self.path], universal_newlines=True)
        segments = [[int(n, 16) for n in found] for found in re.findall(r"LOAD +(\w+) (\w+)", headers)]

        def offset_of(address):
            return next((address - start + offset for offset, start in reversed(segments) if start <= address), 0)

        with open(self.path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            for function in self.functions:
                method = "Compute" in function.name and method_in(function.name)
                if not method:
                    continue
                code = data[offset_of(function.start) : offset_of(function.start) + function.size]
                loaded = (
                    function.start + load.end() + struct.unpack("<i", load[1])[0]
                    for load in LOADS_AN_ADDRESS.finditer(code)
                )
                texts = (PATH.match(data[offset_of(address) : offset_of(address) + 200]) for address in loaded)
                yield (
                    method,
                    {text[1].decode() for text in texts if text},
                    self.objects_of(function),
                )

    def objects_of(self, function):
        """A global function has no file of its own in the table. It lies among the local ones of its file."""
        after = bisect.bisect(self.starts, function.start)
        return {function.file} if function.file else {one.file for one in self.placed[max(after - 1, 0) : after + 1]}


def method_in(name):
    """`Class::Compute`, or None."""
    mangled = MANGLED_METHOD.match(name)
    if mangled:
        return mangled[2][: int(mangled[1])] + "::Compute"
    method = METHOD.search(without_templates(name))
    return method and "::".join(method.groups())


def without_templates(name):
    count = 1
    while count:
        name, count = re.subn(r"<[^<>]*>", "", name)
    return name


def makers_of_ops():
    with tempfile.TemporaryDirectory() as folder:
        watcher = os.path.join(folder, "watcher.so")
        subprocess.run(
            ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", watcher, "-ldl"], input=WATCHER.encode(), check=True
        )
        command = [sys.executable, "-c", "import tensorflow"]
        said = subprocess.check_output(command, env=dict(os.environ, LD_PRELOAD=watcher), universal_newlines=True)
    return [line.split("\t") for line in said.splitlines() if line.count("\t") == 2]


def main(output):
    libraries, ops = {}, {}
    for op, path, address in makers_of_ops():
        path = os.path.realpath(path)
        if op not in ops and "tensorflow" in path:
            libraries[path] = libraries.get(path) or Library(path)
            file = libraries[path].file_at(int(address))
            if file:
                ops[op] = file
    named, objects = defaultdict(set), defaultdict(set)
    for library in libraries.values():
        for method, paths, files in library.methods():
            named[method] |= paths
            objects[method] |= files
    methods = {method: {"named": sorted(named[method]), "objects": sorted(objects[method])} for method in named}
    with open(output, "w") as file:
        json.dump({"ops": ops, "methods": methods}, file)


main(sys.argv[1])
