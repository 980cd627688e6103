"""`tfindex build` at a terminal: progress bars, then a summary."""

from tfindex.common.cache.places import find_index, place_key
from tfindex.common.errors import TfindexError
from tfindex.faces.cli.bars import Bars
from tfindex.faces.cli.delivery import deliver
from tfindex.faces.render.reports import show_built
from tfindex.index import open_index
from tfindex.making.pipeline.building import build
from tfindex.making.pipeline.options import Options


def build_index(options: Options, db: str | None, jobs: int | None, force: bool, forget: bool, as_json: bool) -> int:
    progress = Bars(may_ask=not as_json)
    try:
        built = build(options, db, jobs, force, forget, progress)
    finally:
        progress.stop()
    with open_index(built.path) as index:
        info = index.info()
    return deliver(
        info, as_json, lambda screen, shown: show_built(screen, shown, built.files_read, _is_default(built.path))
    )


def _is_default(path: str) -> bool:
    try:
        return place_key(find_index(None)) == place_key(path)
    except TfindexError:
        return False
