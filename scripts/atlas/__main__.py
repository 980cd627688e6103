"""Draws the atlas anew: `python scripts/atlas INDEX WORK`."""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path

from drawing import draw
from moves import indexable_releases, moves_of, paths_in
from survey import survey_of
from writing import write_atlas

from tfindex.common.format import open_read_only
from tfindex.common.history.releases import TENSORFLOW, release_named
from tfindex.making.link.cpp.atlas.tables import SHIPPED


def main():
    parser = argparse.ArgumentParser(
        description="Draws the atlas anew. The first run downloads a wheel of each release."
    )
    parser.add_argument("index", help="an index of a release's wheel with its sources")
    parser.add_argument("work", type=Path, help="a folder that keeps what the wheels showed")
    arguments = parser.parse_args()
    with closing(open_read_only(arguments.index)) as index:
        index.row_factory = sqlite3.Row
        atlas = draw(index)
    if (own := release_named(TENSORFLOW, atlas.release)) is None:
        raise SystemExit(f"Add {atlas.release} to tfindex/common/history/releases.txt first.")
    arguments.work.mkdir(parents=True, exist_ok=True)
    surveys = {release: survey_of(release, arguments.work) for release in indexable_releases()}
    write_atlas(atlas._replace(moves=moves_of(paths_in(atlas), surveys[own], surveys)), SHIPPED)
    print(f"The atlas of {atlas.release} has {sum(file.stat().st_size for file in SHIPPED.glob('*.txt')):,} bytes.")


main()
