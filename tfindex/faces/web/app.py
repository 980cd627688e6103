"""The Flask application, and what guards every request."""

import mimetypes

from flask import Flask, Response, abort, g, render_template, request
from werkzeug.exceptions import HTTPException, SecurityError

from tfindex.common.errors import TfindexError
from tfindex.common.history.installing import pip_line
from tfindex.common.history.releases import PACKAGE_TITLES
from tfindex.faces.edits import text_of_new
from tfindex.faces.face_index import open_for_face
from tfindex.faces.render import rewrites
from tfindex.faces.render.explanation import no_cause, title_of
from tfindex.faces.render.references import keys_of
from tfindex.faces.render.screen import counted
from tfindex.faces.render.symbols import call_form, class_of, runs_several_ops, versions_of
from tfindex.faces.render.wording import spans_in_words, titled_spans
from tfindex.faces.web import addresses, checking, comparing, history, reading, searching, tables, wording
from tfindex.faces.web.docstrings import summary_html
from tfindex.faces.web.source import snippet

MAX_ADDRESS_BYTES, MAX_BODY_BYTES = 64 * 1024, 16 * 1024**2
OWN_HOSTS = ["127.0.0.1", "localhost"]  # Any other is some site's name, pointed at this machine.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
# On Windows, Python takes these from the registry, which often says text/plain. A browser then refuses the file.
STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
IN_TEMPLATES = (
    addresses.of_name,
    addresses.of_symbol,
    addresses.of_place,
    addresses.of_file,
    addresses.of_history,
    addresses.of_diff,
    addresses.of_lite_op,
    addresses.of_path,
    addresses.of_release,
    addresses.with_all,
    addresses.with_arguments,
    addresses.short,
    addresses.linked_names,
    wording.breakable,
    wording.mark_of,
    wording.mark_on,
    wording.verdict_text,
    history.strip_of,
    call_form,
    class_of,
    counted,
    keys_of,
    pip_line,
    runs_several_ops,
    snippet,
    spans_in_words,
    titled_spans,
    summary_html,
    text_of_new,
    no_cause,
    title_of,
    versions_of,
)


def tunnel_advice(port: int | str) -> str:
    return f"From another machine, run `ssh -L {port}:127.0.0.1:{port} SERVER` and open http://127.0.0.1:{port}/ there."


def create_app(db: str | None) -> Flask:
    for suffix, media_type in STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = Flask(__name__)
    app.config.update(TRUSTED_HOSTS=OWN_HOSTS, MAX_CONTENT_LENGTH=MAX_BODY_BYTES, MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES)
    app.url_map.merge_slashes = False  # `//` is an operator.
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals |= {function.__name__: function for function in IN_TEMPLATES}
    # Imported macros see only globals.
    app.jinja_env.globals |= {"MARKS": wording.MARKS, "PACKAGE_TITLES": PACKAGE_TITLES, "g": g, "rewrites": rewrites}
    for pages in (reading.pages, searching.pages, history.pages, comparing.pages, checking.pages, tables.pages):
        app.register_blueprint(pages)

    @app.before_request
    def open_index() -> None:
        if request.method == "POST" and not addresses.is_from_here():
            abort(403, "Another site sent that form.")
        if request.endpoint not in (None, "static"):
            try:
                g.index = open_for_face(db)
            except TfindexError as error:
                abort(503, str(error))

    @app.teardown_request
    def close_index(_: BaseException | None) -> None:
        if index := g.pop("index", None):
            index.close()

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(TfindexError)
    def bad_input(error: TfindexError) -> tuple[str, int]:
        return render_template("problem.html", title="That did not work", text=str(error)), 400

    @app.errorhandler(SecurityError)
    def foreign_host(_: SecurityError) -> tuple[str, int, dict[str, str]]:
        """As plain text, since the style sheet would be refused too."""
        port = request.environ["SERVER_PORT"]
        text = f"tfindex answers only to {' and '.join(OWN_HOSTS)}. {tunnel_advice(port)}\n"
        return text, 400, {"Content-Type": "text/plain; charset=utf-8"}

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[str, int]:
        return render_template("problem.html", title=error.name, text=error.description), error.code or 500

    return app
