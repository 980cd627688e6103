"""The address of each thing, and where a request came from."""

import re
from functools import lru_cache
from urllib.parse import quote, urlencode

from flask import g, request

from tfindex.asking.query.answers import Place, RepositoryFile, Symbol
from tfindex.common.history.releases import TENSORFLOW
from tfindex.common.porting.facts import under_tf
from tfindex.faces.face_index import FaceIndex

PLAIN_NAME = re.compile(r"[\w-]+(?:(?:\.|::)[\w-]+)*")


def index() -> FaceIndex:
    opened: FaceIndex = g.index
    return opened


def is_from_here() -> bool:
    """True for this site's own pages, the address bar and programs. Browsers mark all that another site sends."""
    sender = request.headers.get("Origin") or request.referrer or request.host_url
    is_marked = request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
    return not is_marked and (sender + "/").startswith(request.host_url)


def of_name(name: str) -> str:
    return "/name/" + quote(name, safe="/:")


def of_history(name: str) -> str:
    return "/history/" + quote(name, safe="/:")


def of_diff(name: str) -> str:
    return "/diff/" + quote(name, safe="/:")


def of_lite_op(name: str) -> str:
    """Its bare name may be an op's or a constant's too."""
    return of_name(f"tfl.{name}")


def of_path(start: str, end: str = "") -> str:
    return "/path?" + urlencode({"from": start, "to": end} if end else {"from": start})


def of_release(package: str, release: str) -> str:
    return of_history(release if package == TENSORFLOW else f"{package} {release}")


@lru_cache(10_000)
def of_file(path: str) -> str:
    return "/file/" + quote(path)


def of_place(location: Place) -> str:
    if isinstance(location, RepositoryFile):
        return of_file(location.path) if location.full_path else location.url
    return of_file(location.path) + (f"#L{location.line}" if location.line > 1 else "")


def of_symbol(symbol: Symbol) -> str:
    """By its name where that tells it from others, since a name outlasts a line."""
    location = symbol.location
    if symbol.kind == "lite_op":
        return of_lite_op(symbol.name)
    if location and symbol.kind == "file":
        return of_file(location.path)
    if isinstance(location, RepositoryFile):
        return of_name(symbol.name)
    if location is None or (PLAIN_NAME.fullmatch(symbol.name) and (symbol.column is None or "." in symbol.name)):
        return of_name(symbol.name)
    return of_definition(symbol.name, location.path, location.line, symbol.column)


def of_definition(name: str, path: str, line: int, column: int | None) -> str:
    is_telling = PLAIN_NAME.fullmatch(name) and ("." in name or "::" in name)
    place = f"{path}:{line}:{column or 1}"
    return f"{of_name(name)}?at={quote(place, safe='/:')}" if is_telling else of_name(place)


def short(name: str) -> str:
    """Without the modules or the namespace that every name has."""
    is_inner = name.startswith(("tensorflow.", "keras.src."))
    return ".".join(name.split(".")[-2:]) if is_inner else name.removeprefix("tensorflow::")


def with_all() -> str:
    """This page with nothing left out."""
    return with_arguments(all="")


def with_arguments(**arguments: str) -> str:
    return "?" + urlencode({**request.args, **arguments})


def linked_names(text: str) -> list[tuple[str, str | None]]:
    """The pieces of a sentence, each with an address if it is a public name."""
    pieces = re.split(r"(?<![\w.])((?:tf|keras)\.[\w.]*\w)", text)
    public = {name for name in pieces[1::2] if index().knows(under_tf(name))}  # Every second piece is a name.
    return [(piece, of_name(piece) if piece in public else None) for piece in pieces]
