"""The commands that do more in a terminal than to call their method of `Index` and show its answer.

Each returns the exit status. Renderers are imported where they are used, so that each command loads only its own.
"""

import os
import sys

import tfindex.arguments as arg
from tfindex.command import Group, command
from tfindex.common.errors import TfindexError
from tfindex.faces.cli.delivery import (
    ANSWERED,
    BAD_INPUT,
    INTERRUPTED,
    KILLED,
    NOTHING_FOUND,
    WILL_FAIL,
    conclude,
    deliver,
    deliver_table,
)
from tfindex.faces.cli.handlers import handles
from tfindex.faces.render.screen import Screen, complain
from tfindex.index import DEFAULT_FILE_FORMAT, DEFAULT_OPS, check_with_any_index, history_with_any_index, open_index

TABLE = arg.FormatName.table


@command(Group.START)
def build(
    *,
    python: arg.Python = None,
    release: arg.IndexedRelease = None,
    source: arg.Source = None,
    download_source: arg.DownloadSource = False,
    extra: arg.Extra = None,
    all_sources: arg.AllSources = False,
    jobs: arg.Jobs = None,
    force: arg.Force = False,
    forget: arg.Forget = False,
    db: arg.Db = None,
    as_json: arg.Json = False,
) -> int:
    """Make or refresh the index. Later builds remember its options."""
    from tfindex.faces.cli.building import build_index
    from tfindex.making.pipeline.options import Options

    options = Options(
        python=python,
        release=release,
        source=source,
        download_source=download_source,
        extra=tuple(extra or ()),
        all_sources=all_sources,
    )
    return build_index(options, db, jobs, force, forget, as_json)


@command(Group.READ, name="open")
def open_in_editor(name: arg.Name, *, device: arg.Device = None, dtype: arg.Dtype = None, db: arg.Db = None) -> int:
    """Start $VISUAL or $EDITOR at a definition or kernel, or a browser if its file is not here."""
    from tfindex.faces.cli.editor import show
    from tfindex.faces.render.reading import show_source
    from tfindex.faces.render.symbols import show_notes

    with open_index(db) as index:
        answer = index.source(name, device=device, dtype=dtype)
    if answer.place is None:
        return deliver(answer, False, show_source)
    show_notes(Screen(sys.stderr), answer.notes + answer.missing)
    status = conclude(answer, True)
    show(answer.place)
    return status


@handles
def grep(
    text: arg.Text,
    *,
    ignore_case: arg.IgnoreCase = False,
    files_only: arg.FilesOnly = False,
    regex: arg.Regex = False,
    db: arg.Db = None,
    as_json: arg.Json = False,
) -> int:
    from tfindex.faces.render.searching import show_lines
    from tfindex.faces.render.tables import write_json

    with open_index(db) as index:
        answer = index.grep(text, ignore_case=ignore_case, regex=regex, files_only=files_only)
    if as_json:
        write_json({"lines": (lines := list(answer.lines)), "missing": answer.missing, "warnings": answer.warnings})
        return conclude(answer, bool(lines))
    if not (found := show_lines(Screen(), answer, files_only)):
        complain("note", " ".join(["No indexed file has that text.", *answer.missing[:1]]))
    elif answer.missing:
        complain("note", answer.missing[0])
    return conclude(answer, found)


@handles
def explain(
    text: arg.Paste = None,
    *,
    file: arg.File = None,
    everything: arg.AllPlaces = False,
    db: arg.Db = None,
    as_json: arg.Json = False,
) -> int:
    from tfindex.asking.query.explain.explanation import MAX_PASTE
    from tfindex.faces.cli.text_input import given_text
    from tfindex.faces.render.explanation import show_explanation

    with open_index(db) as index:
        answer = index.explain(given_text(text, file, "the error", MAX_PASTE))
    return deliver(answer, as_json, lambda screen, shown: show_explanation(screen, shown, everything))


@handles
def check(
    paths: arg.Scripts,
    *,
    diff: arg.ShowDiff = False,
    fix: arg.Fix = False,
    source: arg.FromRelease = None,
    ignore: arg.IgnoredRules = None,
    everything: arg.AllFindings = False,
    db: arg.Db = None,
    as_json: arg.Json = False,
) -> int:
    from tfindex.asking.check.checking import Question
    from tfindex.faces.render.checking import show_findings

    if diff and fix:
        raise TfindexError("--diff only shows the edits that --fix makes. Give one of them.")
    question = Question(_expanded(paths), diff=diff, fix=fix, source=",".join(source or ()), ignore=ignore or ())
    answer = check_with_any_index(question, db)
    deliver(answer, as_json, lambda screen, shown: show_findings(screen, shown, everything))
    if fix and answer.fixed and answer.files:
        return ANSWERED if answer.fixed.is_complete else WILL_FAIL
    if answer.will_fail or answer.will_differ or (answer.fixed and answer.fixed.route):
        return WILL_FAIL
    return ANSWERED if answer.files else BAD_INPUT


@handles
def history(name: arg.Dated, *, db: arg.Db = None, as_json: arg.Json = False) -> int:
    from tfindex.faces.render.history import show_history

    return deliver(history_with_any_index(name, db), as_json, show_history)


@command(Group.MODELS)
def trace(
    script: arg.Script = None,
    *,
    code: arg.Code = None,
    module: arg.Module = None,
    everything: arg.AllOps = False,
    table_format: arg.Format = TABLE,
    db: arg.Db = None,
    as_json: arg.Json = False,
) -> int:
    """RUN your script, code or Keras model, and list the ops that it really ran."""
    from tfindex.faces.face_index import open_for_face
    from tfindex.faces.render.traces import show_trace

    with open_for_face(db) as index:
        answer = index.trace(script or [], code, module, keep_stdout_clean=as_json or table_format != "table")
    deliver_table(answer, table_format, as_json, lambda screen, shown, how: show_trace(screen, shown, how, everything))
    if answer.interrupted:
        return INTERRUPTED
    if answer.status:
        return answer.status if answer.status > 0 else KILLED - answer.status
    return ANSWERED if answer.ops or code is None else NOTHING_FOUND  # A script's status is its own.


@command(Group.START)
def run(
    script: arg.ScriptToRun = None,
    *,
    module: arg.Module = None,
    release: arg.Release = None,
    date: arg.Date = None,
    packages: arg.With = None,
    plan: arg.OnlyThePlan = False,
    yes: arg.Yes = False,
    db: arg.UnusedDb = None,
    as_json: arg.PlanAsJson = False,
) -> int:
    """RUN an old script, unedited, with the package versions that it was written for. It needs no index."""
    from tfindex.asking.run.request import RunRequest
    from tfindex.faces.cli.running import print_plan, run_script

    arguments = list(script or ())
    if module is None and not arguments:
        raise TfindexError("Give a script with its arguments, or -m and a module: tfindex run train.py --epochs 1")
    path = os.path.expanduser(arguments.pop(0)) if module is None else None
    if path is not None and not os.path.exists(path):
        step = f"Leave out `{path}`." if path in ("python", "python3") else "Give a script, or -m and a module."
        raise TfindexError(f"There is no script {path}. {step}")
    request = RunRequest(path, module, arguments, release, date, tuple(packages or ()))
    return print_plan(request, as_json) if plan or as_json else run_script(request, may_ask=not yes)


@command(Group.START)
def serve(*, port: arg.Port = None, no_open: arg.NoOpen = False, db: arg.Db = None) -> int:
    """Read TensorFlow in a browser, with every name a link."""
    from tfindex.faces.web.server import serve

    serve(db, port, open_browser=not no_open)
    return ANSWERED


@command(Group.SERVERS)
def lsp(*, stdio: arg.Stdio = True, db: arg.Db = None) -> int:
    """Start a language server for an editor, on standard input and output."""
    _need_extra("lsp", "pygls")
    from tfindex.faces.lsp.server import language_server

    language_server(db).start_io()
    return ANSWERED


@command(Group.SERVERS)
def mcp(*, db: arg.Db = None) -> int:
    """Start an MCP server for an assistant, on standard input and output."""
    _need_extra("mcp", "mcp")
    from tfindex.faces.assistant import assistant_server

    assistant_server(db).run()
    return ANSWERED


def _need_extra(extra: str, package: str) -> None:
    from importlib.util import find_spec

    if find_spec(package) is None:
        raise TfindexError(f'`tfindex {extra}` needs {package}. In the clone, run: pip install ".[{extra}]"')


@handles
def sql(
    query: arg.Statement = None,
    *,
    file: arg.File = None,
    schema: arg.Schema = False,
    other: arg.Other = None,
    table_format: arg.Format = TABLE,
    db: arg.Db = None,
    as_json: arg.Json = False,
) -> int:
    from tfindex.asking.query.commands.sql import MAX_QUERY_LENGTH
    from tfindex.faces.cli.text_input import given_text
    from tfindex.faces.render.reports import show_schema
    from tfindex.faces.render.tables import write_table

    with open_index(db) as index:
        if schema:
            return deliver_table(index.schema(), table_format, as_json, show_schema)
        table = index.sql(given_text(query, file, "the query", MAX_QUERY_LENGTH), other=other)
        has_rows = write_table(Screen(), table.columns, table.rows, "json" if as_json else table_format)
    return ANSWERED if has_rows else NOTHING_FOUND


@command(Group.INDEXES)
def cache(
    *, remove: arg.Remove = None, table_format: arg.Format = TABLE, db: arg.UnusedDb = None, as_json: arg.Json = False
) -> int:
    """List the indexes, sources and environments in the cache, or remove one."""
    from tfindex.common.cache.contents import contents
    from tfindex.faces.render.reports import show_cache

    return deliver_table(contents(remove), table_format, as_json, show_cache)


@handles
def model(
    files: arg.Models,
    *,
    device: arg.Device = None,
    table_format: arg.Format = TABLE,
    db: arg.Db = None,
    as_json: arg.Json = False,
) -> int:
    from tfindex.faces.render.models import show_needs

    with open_index(db) as index:
        return deliver_table(index.model(*_expanded(files), device=device), table_format, as_json, show_needs)


@handles
def header(
    *,
    graphs: arg.Graphs,
    proto_fileformat: arg.ProtoFormat = DEFAULT_FILE_FORMAT,
    default_ops: arg.DefaultOps = DEFAULT_OPS,
    db: arg.Db = None,
    as_json: arg.Json = False,
) -> int:
    from tfindex.faces.render.rewrites import additions_in_words

    paths = [graphs] if os.path.exists(graphs) else [path for path in graphs.split(",") if path]
    with open_index(db) as index:
        answer = index.header(paths, proto_fileformat=proto_fileformat, default_ops=default_ops)
    fused = [rule.becomes[0] for rule in answer.may_add if not rule.needs_onednn]
    if answer.may_add and not as_json:
        added = "; ".join(additions_in_words(answer.may_add))
        step = " Where grappler runs, give those with --default_ops." if fused else ""
        complain("note", f"The optimiser may add ops that this header lacks: {added}.{step}")
    return deliver(answer, as_json, lambda screen, shown: screen.write(shown.text))


@handles
def diff(
    old: arg.Version,
    new: arg.Version,
    name: arg.NameToCompare = None,
    *,
    section: arg.Section = None,
    everything: arg.All = False,
    db: arg.UnusedDb = None,
    as_json: arg.Json = False,
) -> int:
    from tfindex.asking.history.comparing import compare_releases, releases_to_compare
    from tfindex.faces.render.reports import show_code_diff, show_diff

    if name is None and new.startswith(("tf.", "keras.")) and not os.path.exists(new):
        raise TfindexError(f"Give two releases before the name, as in `tfindex diff {old} 2.15 {new}`.")
    if name is not None:
        if section:
            raise TfindexError("--section is for the summary of all changes. Leave it out, or the name.")
        with open_index(old) as before, open_index(new) as after:
            return deliver(before.diff_code(after, name), as_json, show_code_diff)
    if releases := releases_to_compare(old, new):
        answer = compare_releases(*releases)
    else:
        with open_index(old) as before, open_index(new) as after:
            answer = before.diff(after)
    if section:
        if section not in answer.summary:
            raise TfindexError(f"--section takes one of: {', '.join(answer.summary)}.")
        answer.changes = [change for change in answer.changes if change.section == section]
    return deliver(answer, as_json, lambda screen, shown: show_diff(screen, shown, everything or bool(section)))


def _expanded(paths: list[str]) -> list[str]:
    """Windows' shells leave `*.py` to the program."""
    from glob import glob

    return [one for path in paths for one in ([] if os.path.exists(path) else sorted(glob(path))) or [path]]
