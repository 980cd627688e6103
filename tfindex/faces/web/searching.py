"""The home page, the box that takes anything, and the pages that it leads to."""

from itertools import groupby, islice

from flask import Blueprint, Response, jsonify, redirect, render_template, request
from werkzeug import Response as Redirect

from tfindex.asking.query.answers import Answer
from tfindex.asking.query.commands.grep import Lines
from tfindex.faces.web.addresses import index, of_history, of_name, of_symbol
from tfindex.faces.web.docstrings import summary_html

MAX_SUGGESTIONS, MAX_SUMMARY, MAX_LINES = 10, 160, 500
MIN_CATEGORY = 10  # Ops. The smaller categories are left to the table of ops.
pages = Blueprint("searching", __name__)


@pages.get("/")
def home() -> str:
    modules = [m for owner in ("tf", "tf.keras") for m in index().list(owner).members if m.kind == "module"]
    return render_template(
        "home.html",
        info=index().info(),
        modules=[module.name for module in modules if "._" not in module.name],
        categories={name: ops for name, ops in index().categories().items() if ops >= MIN_CATEGORY},
        folders=[entry for top in index().folder("") for entry in index().folder(top.path) if entry.files],
        examples=[name for name in ("tf.linalg.matmul", "tf.keras.layers.LSTM", "Conv2D") if index().knows(name)],
    )


@pages.get("/suggest")
def suggest() -> Response:
    typed = request.args.get("q", "")
    symbols = index().starting_with(typed, MAX_SUGGESTIONS)
    options = [_option(symbol.name, symbol.kind, symbol.summary, of_symbol(symbol)) for symbol in symbols]
    if past := index().in_history(typed):
        options.append(_option(past.name, past.kind, past.summary, of_history(past.name)))
    return jsonify(options)


def _option(name: str, kind: str, summary: str | None, address: str) -> dict[str, str | None]:
    html = summary_html(summary, MAX_SUMMARY)
    return {"name": name, "kind": kind, "summary": summary, "summary_html": html, "address": address}


@pages.get("/search")
def search() -> Redirect | str:
    typed, way = request.args.get("q", "").strip(), request.args.get("as")
    if not typed:
        return redirect("/")
    taken = index().answer_any_text(typed, way)
    if taken.name:
        return redirect(_address_of(taken.name))
    if taken.release:
        return redirect(of_history(taken.release))
    if taken.error:
        return render_template("explain.html", paste=typed, answer=taken.error)
    if taken.exact:
        in_box = f'"{typed}"' if way == "text" else typed  # So that Enter asks the same again.
        return _lines_page(taken.exact, taken.text, in_box, taken.no_such_name)
    return render_template("search.html", q=typed, matches=taken.words, no_such_name=taken.no_such_name)


def _address_of(answer: Answer) -> str:
    """An address cannot keep the slashes of a path or an operator."""
    if "/" in answer.query and answer.definition:
        return of_symbol(answer.definition)
    return of_name(answer.op.name if "/" in answer.query and answer.op else answer.query)


def _lines_page(found: Lines, text: str, in_box: str, no_such_name: Answer | None) -> str:
    lines = list(islice(found.lines, MAX_LINES + 1))
    return render_template(
        "grep.html",
        q=in_box,
        text=text,
        files=[(path, list(of_file)) for path, of_file in groupby(lines[:MAX_LINES], key=lambda line: line.path)],
        most=MAX_LINES,
        is_cut=len(lines) > MAX_LINES,
        warnings=found.warnings,
        no_such_name=no_such_name,
    )


@pages.route("/explain", methods=["GET", "POST"])
def explain() -> str:
    text = request.values.get("q", "")
    return render_template("explain.html", paste=text, answer=index().explain(text) if text.strip() else None)
