"""The rules of docs/architecture.md, and that the schema, its rows and its migrations agree."""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from itertools import takewhile
from operator import eq
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from samples import empty_environment
from sqlalchemy import create_engine

from tfindex import Index, arguments
from tfindex.command import COMMANDS, Group
from tfindex.command import command as register
from tfindex.common.format import open_read_only
from tfindex.making.store import schema
from tfindex.making.store.create import create_empty_index

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "tfindex"
IN_THE_TARGET_PYTHON = ("making/extract/runtime/probe.py", "making/locate/find_packages.py", "asking/trace/tracer.py")
IN_THE_TARGET_PYTHON += ("making/environments/try_names.py",)
# What each part may import, besides itself and `common`.
MAY_IMPORT = {
    "common": "",
    "making.progress": "",
    "making.locate": "making.progress",
    "making.environments": "making.locate making.progress",
    "making.extract": "",
    "making.store": "",
    "making.link": "making.extract making.store",
    "making.pipeline": "making",
    "asking.query": "",
    "asking.history": "asking.query",
    "asking.check": "asking.history asking.query making.extract making.environments.recipe",
    "asking.run": "asking.check asking.query asking.trace.waiting making.environments making.locate making.progress",
    "asking.trace": "asking.query making.locate",
    "command": "",
    "arguments": "command asking.query",
    "index": "arguments asking command",
    "faces": "arguments asking command index",
    "faces.cli": "arguments asking command index faces making.pipeline making.progress",
    "__init__": "asking index faces.notebook",
    "__main__": "faces.cli",
}
# The only parts that may import each library.
LIBRARIES = {
    "sqlite3": "common making.store making.pipeline asking.query",
    "sqlalchemy": "making.store",
    "alembic": "making.store",
    "tree_sitter": "making.extract",
    "flask": "faces.web",
    "pygls": "faces.lsp",
    "mcp": "faces.assistant",
    "typer": "faces.cli",
    "uv": "making.environments",
    "rattler": "making.environments.conda",
    "tensorflow": "making.extract.runtime.probe asking.trace.tracer",
    "keras": "asking.trace.tracer",
}
FILES = {".".join(file.relative_to(PACKAGE).with_suffix("").parts): file for file in sorted(PACKAGE.rglob("*.py"))}


def name_called(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def imports_in(tree, package="tfindex"):
    """Wherever they stand. `from a import b` gives `a.b`, and a name that is computed gives its fixed start."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and name_called(node) in ("import_module", "__import__"):
            texts = (part.value for part in ast.walk(node.args[0]) if isinstance(part, ast.Constant))
            if start := next(texts, None):
                yield resolve_name(start, package).rstrip(".")


@cache
def tree_of(module):
    return ast.parse(FILES[module].read_text(encoding="utf-8"))


@cache
def imports_of(module):
    package = f"tfindex.{module}".rpartition(".")[0]
    return set(imports_in(tree_of(module), package))


def own_imports_of(module):
    """Any part may ask for the version, and `migrations` lies outside the package's folder."""
    own = {name.removeprefix("tfindex.") for name in imports_of(module) if name.startswith("tfindex.")}
    return {name for name in own if not is_within(name, "__version__ migrations")}


def is_within(name, parts):
    return any(f"{name}.".startswith(f"{part}.") for part in parts.split())


def part_of(module):
    return max((part for part in MAY_IMPORT if is_within(module, part)), key=len, default=None)


def circle_among(imports):
    """Of the files and folders that lie side by side in any one folder. Empty if there is none."""
    graph = defaultdict(set)
    for importer, imported in imports:
        ours, theirs = importer.split("."), imported.split(".")
        shared = len(list(takewhile(bool, map(eq, ours, theirs))))
        if shared < min(len(ours), len(theirs)):
            graph[".".join(ours[: shared + 1])].add(".".join(theirs[: shared + 1]))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("def f():\n  import a.b", "a.b"),
        ("if TYPE_CHECKING:\n  from a import b", "a.b"),
        ("from . import b", "tfindex.b"),
        ("importlib.import_module('a.b')", "a.b"),
        ("import_module(f'a.b.{name}')", "a.b"),
        ("__import__('a.' + name)", "a"),
    ],
)
def test_no_spelling_of_an_import_escapes_these_rules(source, name):
    assert list(imports_in(ast.parse(source))) == [name]


def test_a_circle_of_folders_is_seen_though_their_files_make_none():
    assert set(circle_among([("q.a.one", "q.b.two"), ("q.b.three", "q.a.four")])) == {"q.a", "q.b"}


def test_every_module_has_its_place_in_the_flow():
    placeless = [module for module in FILES if part_of(module) is None]
    assert [module for module in placeless if not module.endswith(".__init__") or imports_of(module)] == []


def test_data_flows_one_way():
    assert [
        (module, name)
        for module in FILES
        if (part := part_of(module))
        for name in sorted(own_imports_of(module))
        if not is_within(name, f"common {part} {MAY_IMPORT[part]}")
    ] == []


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_stays_in_its_parts(library):
    importers = [module for module in FILES if any(is_within(name, library) for name in imports_of(module))]
    assert [module for module in importers if not is_within(module, LIBRARIES[library])] == []


def test_no_files_or_folders_import_each_other_in_a_circle():
    assert circle_among((module, name) for module in FILES for name in own_imports_of(module)) == []


def test_faces_hold_no_sql():
    runs_sql = re.compile(r"reader\.(rows?|column|connection\.execute)\b")
    faces = [module for module in FILES if is_within(module, "faces index")]
    assert faces
    assert [module for module in faces if runs_sql.search(FILES[module].read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("path", IN_THE_TARGET_PYTHON)
def test_what_runs_in_the_target_is_python_36_and_needs_only_the_standard_library(path):
    source = (PACKAGE / path).read_text(encoding="utf-8")
    tree = ast.parse(source, feature_version=(3, 6))
    assert "from __future__ import annotations" not in source
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    imported = imports_in(ast.Module(statements, []))  # What it imports by a string is the target's.
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


def test_a_plain_query_loads_only_the_standard_library_and_no_other_face(small):
    script = "import sys; before = set(sys.modules); from tfindex.faces.cli.main import run; run(['query', 'Blend']); "
    script += "print(*set(sys.modules) - before, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"tfindex"}
    own = {name.removeprefix("tfindex.") for name in loaded if name.startswith("tfindex.")} - {"asking", "faces"}
    needed = "common asking.history asking.query arguments command index faces.asking faces.render faces.cli"
    assert [name for name in sorted(own) if not is_within(name, needed)] == []


@pytest.mark.parametrize(
    "command",
    [
        ["query", "Blend", "--device", "gpu", "--all"],
        ["grep", "blend", "-i", "-l"],
        ["search", "mixes", "two"],
        ["doc", "tf.blend", "--json"],
        ["source", "Blend", "--dtype", "half"],
        ["explain", "Nothing"],
        ["callers", "Blend", "--all"],
        ["list", "--ops", "--device", "GPU"],
        ["list", "tf"],
        ["sql", "SELECT count(*) FROM ops"],
        ["info"],
        ["diff", "2.20", "2.21"],
    ],
)
def test_the_quick_path_and_typer_agree(small, small_world, run, command):
    quick, slow = run(*command, "--db", small_world.db), run(*command, f"--db={small_world.db}")
    assert (quick.returncode, quick.stdout, quick.stderr) == (slow.returncode, slow.stdout, slow.stderr)
    assert quick.stdout


def test_the_migrations_make_the_schema(tmp_path):
    create_empty_index(tmp_path / "new.db")
    open_read_only(str(tmp_path / "new.db")).close()  # Holds the revision and the application id.
    engine = create_engine(f"sqlite:///{tmp_path / 'new.db'}")
    with engine.connect() as connection:
        options = {"include_name": lambda name, *_: not (name or "").startswith(schema.FULL_TEXT_TABLES)}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), schema.metadata) == []
        columns = {name: [c.name for c in table.columns] for name, table in schema.metadata.tables.items()}
        for name, expected in (columns | {name: list(view.columns) for name, view in schema.VIEWS.items()}).items():
            assert list(connection.exec_driver_sql(f"SELECT * FROM {name}").keys()) == expected
    engine.dispose()


@pytest.mark.slow
def test_a_built_wheel_works_on_its_own(world, tmp_path):
    """Installed with no TensorFlow, it has every package, the migrations and the data file."""
    project = tmp_path / "project"
    shutil.copytree(
        ROOT, project, ignore=lambda folder, names: [n for n in names if n.startswith(".") or n.endswith("egg-info")]
    )
    python, _ = empty_environment(tmp_path / "clean")
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "-q", project], check=True, capture_output=True
    )
    command = python.with_name("tfindex.exe" if os.name == "nt" else "tfindex")
    subprocess.run([command, "build", "--python", world.python], check=True, capture_output=True, cwd=tmp_path)
    assert "tf.math.multiply" in subprocess.check_output([command, "query", "tf.mul"], text=True, cwd=tmp_path)


def test_no_text_or_list_is_multiplied_by_a_condition():
    def is_condition(node):
        is_test = isinstance(node, ast.Call) and ast.unparse(node.func) in ("any", "all", "bool")
        return is_test or isinstance(node, ast.Compare | ast.BoolOp) or ast.unparse(node).startswith("not ")

    def is_text_or_list(node):
        return isinstance(node, ast.JoinedStr | ast.List) or isinstance(getattr(node, "value", None), str)

    assert [
        (module, node.lineno)
        for module in FILES
        for node in ast.walk(tree_of(module))
        if isinstance(node, ast.BinOp) and is_text_or_list(node.left) and is_condition(node.right)
    ] == []


def test_no_two_classes_share_a_name():
    names = Counter(node.name for module in FILES for node in tree_of(module).body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_only_the_reader_and_the_upgrade_ask_for_the_format():
    asking = ("tfindex.common.format.revision_of", "tfindex.common.format.relations_after")
    askers = [module for module in FILES if imports_of(module).intersection(asking)]
    assert askers == ["asking.query.older", "asking.query.reader", "making.store.swap"]


def test_one_registration_gives_a_command_to_the_terminal(small, run, monkeypatch):
    def describe(self, name: arguments.Name, *, device: arguments.Device = None) -> "Answer":  # noqa: F821
        return self.query(name, device=device)

    monkeypatch.setitem(COMMANDS, "describe", None)  # So that it is removed afterwards.
    monkeypatch.setattr(Index, "describe", register(Group.READ, "chain.show_answer", shortens=True)(describe), False)
    assert run("describe", "Blend", "--device", "GPU").stdout == run("query", "Blend", "--device", "GPU").stdout
