"""The pages of a name, of its uses, of a call path, of a file and of a folder."""

import os
from functools import lru_cache
from itertools import groupby

from flask import Blueprint, Response, abort, make_response, render_template, request

from tfindex.asking.query.commands.references import Use
from tfindex.asking.query.ops.definitions import signature_of
from tfindex.faces.render.chain import STAGES
from tfindex.faces.render.references import FILE_TITLES, HOPS, ROLE_TITLES
from tfindex.faces.web.addresses import index
from tfindex.faces.web.chain import chain_of
from tfindex.faces.web.docstrings import rendered
from tfindex.faces.web.history import histories_for
from tfindex.faces.web.source import linked

USES_A_PAGE, KEPT_PAGES = 300, 16
pages = Blueprint("reading", __name__)


def _disambiguated_name(name: str) -> str:
    """Overloads and namesakes share a name. `at` tells them apart, for as long as the definition stays there."""
    at = request.args.get("at", "")
    there = index().meanings(at, 1) if at else []
    return at if there and name in (there[0].qualified_name, there[0].name) else name


def _after_summary(text: str, summary: str | None) -> str:
    start, _, rest = text.partition("\n\n")
    return rest if start.split() == (summary or "").split() else text


def _by_role_and_file(uses: list[Use]) -> list[tuple[str, list[tuple[str, list[Use]]]]]:
    return [
        (role, [(path, list(in_file)) for path, in_file in groupby(of_role, key=lambda use: use.location.path)])
        for role, of_role in groupby(uses, key=lambda use: use.role)
    ]


@pages.get("/name/<path:name>")
def name_page(name: str) -> tuple[str, int]:
    meant, opened = _disambiguated_name(name), index()
    answer = opened.query(meant, all="all" in request.args)
    device, dtype = request.args.get("device") or None, request.args.get("dtype") or None
    own, op, histories = answer.definition, answer.op, histories_for(answer)
    if (first := own or op) is None:
        return render_template("missing.html", answer=answer, histories=histories), 200 if answer.found else 404
    doc = opened.doc(meant)
    refs = opened.refs(meant)
    is_namespace = own and own.kind == "module" and own.name.partition(".")[0] == "tf"
    grid = opened.grid(op.name, meant) if op else None
    page = render_template(
        "name.html",
        answer=answer,
        meant=meant,
        title=first.name,
        chain=chain_of(answer, grid),
        histories=histories,
        doc=rendered(_after_summary(doc.text or "", first.summary), opened.knows),
        signature=op and signature_of(op),
        grid=grid,
        has_a_kernel=bool(op and op.python and any(group.method for group in op.kernels if group.device == "CPU")),
        verdict=opened.query(meant, device=device, dtype=dtype).support if device or dtype else None,
        requirements=op
        and [(STAGES[s], list(c)) for s, c in groupby(opened.requirements(op.name, meant), lambda c: c.stage)],
        members=opened.list(meant).members if is_namespace else [],
        refs=refs,
        uses=_by_role_and_file([use for use in refs.uses if use.text]),
        roles=ROLE_TITLES,
        file_titles=FILE_TITLES,
    )
    return page, 200


@pages.get("/uses/<path:name>")
def uses_page(name: str) -> str:
    refs, start = index().refs(name), max(request.args.get("from", 0, int), 0)
    if refs.definition is None:
        abort(404, f"This TensorFlow has nothing named {name}.")
    index().quote(shown := refs.uses[start : start + USES_A_PAGE])
    return render_template(
        "uses.html", refs=refs, uses=_by_role_and_file(shown), roles=ROLE_TITLES, start=start, step=USES_A_PAGE
    )


@pages.get("/path")
def path_page() -> str:
    start, end = request.args.get("from", "").strip(), request.args.get("to", "").strip()
    answer = index().callees(start, to=end) if start and end else None
    return render_template("path.html", start=start, end=end, answer=answer, hops=HOPS)


@pages.get("/card")
def card() -> str:
    """What a hover shows."""
    path, line, column = request.args.get("path", ""), request.args.get("line", 0, int), request.args.get("col", 0, int)
    name = request.args.get("name") or index().name_at(path, min(max(line, 0), 1 << 20), min(max(column, 0), 1 << 12))
    if name is None or not ((answer := index().query(name)).definition or answer.op):
        abort(404)
    uses = index().count_uses(name)
    return render_template("card.html", answer=answer, signature=answer.op and signature_of(answer.op), uses=uses)


@pages.get("/file/", defaults={"path": ""})
@pages.get("/file/<path:path>")
def file_page(path: str) -> Response | str | tuple[str, int]:
    if not index().has_file(path):
        if entries := index().folder(path.rstrip("/")):
            return render_template("folder.html", path=path.rstrip("/"), entries=entries)
        if index().is_absent_file(path):
            return name_page(path)
        abort(404, f"{path} is not an indexed file, and does not lie beside them. If the sources moved, build again.")
    built = os.stat(index().path)
    stamp = f"{built.st_size}-{built.st_mtime_ns}"
    page = _file_html(index().path, stamp, path) if index().is_fresh(path) else _file_html.__wrapped__("", "", path)
    response = make_response(page)
    response.cache_control.no_cache = True
    response.add_etag()
    response.make_conditional(request)
    return response


@lru_cache(KEPT_PAGES)
def _file_html(db: str, stamp: str, path: str) -> str:
    """`db` and `stamp` only tell the cache which index it was."""
    file = index().file(path)
    assert file is not None
    return render_template("file.html", file=file, code=linked(file), outline=index().outline(path))
