"""What each name in some C++ files means, by clang: `python cpp_references.py OUT.json < CHECKOUT, then the files`.

The TensorFlow wheel brings libclang, and the generated and third-party headers that the checkout lacks.
Each file gets rows of [line, column, name, declaring scope, declaring file, its line]. Only names that the checkout
declares outside any function have a file. clang has none for a dead `#if` branch or for what depends on
a template parameter.
"""

import ctypes
import importlib.util
import json
import os
import re
import subprocess
import sys

from clang import cindex

Kind = cindex.CursorKind
USES = ("MEMBER_REF_EXPR", "DECL_REF_EXPR", "TYPE_REF", "TEMPLATE_REF", "MEMBER_REF", "MACRO_INSTANTIATION")
SCOPES = ("NAMESPACE", "TRANSLATION_UNIT", "LINKAGE_SPEC", "ENUM_DECL", "CLASS_", "STRUCT_DECL", "UNION_DECL")
NOT_NAMES = (
    "TEMPLATE_TYPE_PARAMETER",
    "TEMPLATE_NON_TYPE_PARAMETER",
    "CONSTRUCTOR",
    "CONVERSION_FUNCTION",
    "PARM_DECL",
)
EXTERNAL = (
    *("farmhash_archive/src", "gemmlowp", "highwayhash", "flatbuffers/include", "ruy", "stablehlo"),
    *("llvm-project/llvm/include", "llvm-project/mlir/include", "pybind11/include"),
)
WORD = re.compile(rb"\w*")
MAX_ERRORS = 30


def kind_of(cursor):
    try:
        return cursor.kind.name
    except ValueError:  # Newer than these bindings.
        return ""


def spelling_offset(cursor, path):
    """Where the name is written in this file, which for a macro's argument is not where clang places it."""
    file, offset = cindex.c_object_p(), ctypes.c_uint()
    locate = cindex.conf.lib.clang_getFileLocation
    locate.argtypes = [cindex.SourceLocation] + [ctypes.c_void_p] * 4
    locate(cursor.location, ctypes.byref(file), None, None, ctypes.byref(offset))
    return offset.value if file and cindex.File(file).name == path else None


def rows_of(unit, path, checkout):
    with open(path, "rb") as file:
        data = file.read()
    pending = [top for top in unit.cursor.get_children() if top.location.file and top.location.file.name == path]
    rows = {}
    while pending:
        cursor = pending.pop()
        pending.extend(cursor.get_children())
        meant = cursor.referenced if kind_of(cursor) in USES else None
        if meant is None or kind_of(meant) in NOT_NAMES or not meant.location.file:
            continue
        scope = meant.semantic_parent or unit.cursor  # A macro has none.
        name, declared = meant.spelling.partition("<")[0], meant.location.file.name
        offset = spelling_offset(cursor, path)
        if offset is None or not name.isidentifier() or WORD.match(data, offset)[0] != name.encode():
            continue
        is_ours = declared.startswith(checkout + os.sep) and kind_of(scope).startswith(SCOPES)
        before = data[:offset].decode(errors="replace")
        owner = "" if kind_of(scope) == "TRANSLATION_UNIT" else scope.spelling.partition("<")[0]
        place = before.count("\n") + 1, len(before) - before.rfind("\n")
        file = os.path.relpath(declared, checkout) if is_ours else None
        rows[place] = [*place, name, owner, file, meant.location.line]
    return sorted(rows.values(), key=lambda row: row[:2])


def main(output):
    checkout, *files = sys.stdin.read().splitlines()
    headers = os.path.join(os.path.dirname(importlib.util.find_spec("tensorflow").origin), "include")
    compilers = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
    flags = ["-xc++", "-std=c++17", "-w", "-ferror-limit=0", "-mno-sse", "-mno-mmx", "-DEIGEN_DONT_VECTORIZE"]
    flags += [f"-I{checkout}{folder}" for folder in ("", "/third_party/xla", "/third_party/xla/third_party/tsl")]
    flags += ["-I" + headers, "-isystem" + compilers, *(f"-I{headers}/external/{name}" for name in EXTERNAL)]
    truth, clang = {}, cindex.Index.create()
    for name in files:
        path = os.path.join(checkout, name)
        unit = clang.parse(path, flags, options=cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD)
        errors = [note.severity for note in unit.diagnostics if note.severity >= cindex.Diagnostic.Error]
        if len(errors) <= MAX_ERRORS and cindex.Diagnostic.Fatal not in errors:
            truth[name] = rows_of(unit, path, checkout)
    with open(output, "w") as file:
        json.dump(truth, file)


if __name__ == "__main__":
    main(sys.argv[1])
