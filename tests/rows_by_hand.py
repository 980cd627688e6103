"""An index in memory whose rows a test writes itself, for rules that the small TensorFlow does not reach."""

import json
import sqlite3
from itertools import count
from unittest.mock import patch

from tfindex.asking.query.reader import Reader
from tfindex.common.format import FIRST_CPP_ID, REVISION, stem_of, words_of
from tfindex.common.rows import TABLES

SCHEMA = "".join(f"CREATE TABLE {t.name} ({', '.join(f.name for f in t.fields())});" for t in TABLES.values())
META = dict.fromkeys(["source", "source_version", "python", "_runtime_problem"]) | {
    "tensorflow_version": "2.20.0",
    "keras_version": "3.10.0",
    "devices": "CPU,GPU,XLA",
    "repository_url": "https://example.invalid/",
    "atlas_certainty": "known",
    "atlas_release": "2.21",
}


class HandIndex(Reader):
    def __init__(self, folder=None, **meta):
        connection = sqlite3.connect(":memory:")
        connection.executescript(f"{SCHEMA} CREATE TABLE alembic_version AS SELECT '{REVISION}' AS version_num")
        connection.executemany("INSERT INTO meta VALUES (?, ?)", (META | meta).items())
        with patch("tfindex.asking.query.reader.open_read_only", return_value=connection):
            super().__init__("by-hand.db")
        self.folder, self.ids = folder, count(1)

    def __del__(self):
        self.connection.close()

    def add(self, table, **row):
        self.rows(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def file(self, path, text=None):
        """Only one with a text is written."""
        if self.row("SELECT 1 FROM files WHERE path = ?", path):
            return
        row = {"full_path": f"absent/{path}", "_size": 0, "_modified_ns": 0}
        if text is not None:
            (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
            row = {"full_path": str(file), "_size": file.stat().st_size, "_modified_ns": file.stat().st_mtime_ns}
            self.add("_file_words", path=path, words=b" ".join(words_of(text.encode())))
        self.add("files", path=path, origin="wheel", _stem=stem_of(path), _id=next(self.ids), **row)

    def define(self, qualified, kind="function", path="m.py", base=None, doc=None, **more):
        self.file(path)
        is_cpp, name = "::" in qualified, qualified.replace("::", ".").rpartition(".")[2]
        own = next(self.ids) + FIRST_CPP_ID * is_cpp
        row = {"language": "cpp" if is_cpp else "python", "line": 1, "end_line": 1, "declaration": 0} | more
        self.add(
            "symbols", id=own, kind=kind, name=name, qualified_name=qualified, path=path, _folded=name.lower(), **row
        )
        if base:
            self.add("bases" if kind == "class" else "overrides", symbol_id=own, base_id=base)
        if doc:
            self.add("docstrings", symbol_id=own, summary=doc.partition("\n")[0], text=doc)
        return own

    def publish(self, names, own=None, kind="function", **more):
        """The first of the names is the canonical one."""
        own = own or self.define("m." + names.split()[0].rpartition(".")[2], kind)
        for place, name in enumerate(names.split()):
            row = {"canonical": not place, "_preference": place, "_mentions": 0, "deprecated": 0} | more
            self.add(
                "api_names",
                name=name,
                kind=kind,
                symbol_id=own,
                _entry=own,
                _tail=name.rpartition(".")[2].lower(),
                **row,
            )
        return own

    def op(self, name, inputs="x:T", outputs="y:T", attrs=None, **more):
        """`attrs` gives each type attr its allowed dtypes, or None for any."""
        self.add("ops", name=name, _folded=name.lower(), **{"in_runtime": 1} | more)
        for direction, side in (("input", inputs), ("output", outputs)):
            for position, (argument, kind) in enumerate(one.split(":") for one in side.split()):
                self.add("op_args", op=name, name=argument, type=kind, direction=direction, position=position)
        for position, (attr, allowed) in enumerate(({"T": None} if attrs is None else attrs).items()):
            self.add(
                "op_attrs",
                op=name,
                name=attr,
                type="type",
                allowed=allowed and json.dumps(allowed.split()),
                position=position,
            )

    def kernel(self, op, device="CPU", dtypes="float32", others=None, **more):
        constraints = ({"T": dtypes.split()} if dtypes else {}) | (others or {})
        row = {"priority": 0, "in_runtime": 1, "_expected": 1, "class_name": f"{op}{device}"} | more
        self.add(
            "kernels", id=(own := next(self.ids)), op=op, device=device, _constraints=json.dumps(constraints), **row
        )
        for attr, dtype in ((attr, dtype) for attr, listed in constraints.items() for dtype in listed):
            self.add("kernel_types", kernel_id=own, attr=attr, dtype=dtype)
        return own

    def rewrite(self, op, becomes, rewriter="eager", **more):
        self.add(
            "op_rewrites", op=op, becomes=becomes, rewriter=rewriter, **{"needs_onednn": rewriter == "eager"} | more
        )

    def runs(self, entry, *ops, **more):
        for rank, op in enumerate(ops, 1):
            row = {"rank": rank, "usual": 1, "works": rank == 1, "via": str(entry), "inferred": 0, "observed": 0} | more
            self.add("_entry_ops", entry=entry, op=op, **row)


def names_in(things):
    return [thing.name for thing in things]
