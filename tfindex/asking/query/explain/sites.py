"""Makes the sites of an answer: from a check, or from lesser clues where no check fits."""

from contextlib import suppress

from tfindex.asking.query.answers import Location, Place, RepositoryFile
from tfindex.asking.query.explain.absent import code_of
from tfindex.asking.query.explain.answers import Site
from tfindex.asking.query.explain.checks import LOG, StoredCheck, files_called
from tfindex.asking.query.explain.matching import TemplateMatch
from tfindex.asking.query.explain.ranking import Ranking
from tfindex.asking.query.explain.strings import lines_holding
from tfindex.asking.query.lines import read_lines
from tfindex.asking.query.reader import Reader
from tfindex.common.errors import TfindexError

CONTEXT_LINES, MAX_CODE_LINES = 2, 12


def _at(place: Place, match: str) -> Site:
    return Site(
        path=place.path,
        line=place.line,
        full_path=place.full_path,
        end_line=place.line,
        function="",
        condition=None,
        message=None,
        match=match,
        values=[],
        url=place.url if isinstance(place, RepositoryFile) else None,
    )


def site_of(reader: Reader, check: StoredCheck, match: str, fit: TemplateMatch | None = None) -> Site:
    if check.is_absent:
        return _at(reader.in_repository(check.path), match)
    location = reader.location(check.path, check.line)
    return Site(
        path=check.path,
        line=check.line,
        full_path=location.full_path if location else check.path,
        end_line=check.end_line,
        function=check.function,
        condition=check.condition,
        message=check.message,
        match=match,
        values=fit.values if fit else [],
        is_log_line=check.error == LOG,
        only_when=check.only_when,
    )


def at_lines(reader: Reader, lines: list[tuple[str, int]], match: str) -> list[Site]:
    return [_at(place, match) for place in (reader.location(*line) for line in lines) if place]


def with_the_ops_code(reader: Reader, ranking: Ranking, guesses: list[Site]) -> list[Site]:
    """Returns the guesses plus a fallback site: the file that the log names, or else the op's kernel or shape function.

    It adds none if sources are indexed or a check was identified.
    """
    error = ranking.error
    if reader.meta["source"] or ranking.log.checks or (guesses and guesses[0].match == "exact"):
        return guesses
    if error.logged and (paths := files_called(reader, error.logged[0], error)):
        path = next((path for path in paths if path in ranking.files_reached), paths[0])
        logged = reader.file_place(path, error.logged[1])
        return [*([_at(logged, "line")] if logged else []), *(site for site in guesses if site.path != path)]
    is_of_its_code = ranking.op and (error.is_from_a_kernel or error.at_graph_building)
    place = code_of(reader, ranking.choice.ops, ranking.stage()) if is_of_its_code else None
    return [*guesses, _at(place, "op")] if place and all(site.path != place.path for site in guesses) else guesses


def by_file(reader: Reader, ranking: Ranking) -> list[Site]:
    """Where no message fits: the file that a log line names, or a line of code that holds the text."""
    if ranking.named_files and (place := reader.file_place(ranking.named_files[0])):
        return [_at(place, "file")]
    is_others = ranking.error.is_about_a_name or ranking.is_in_the_users_line()
    return [] if is_others else at_lines(reader, lines_holding(reader, ranking.error, ranking.origin), "text")


def add_code(site: Site) -> None:
    if site.line is None or site.full_path is None:
        return
    with suppress(TfindexError):  # The warning about a stale index says why there is no code.
        lines = read_lines(Location(site.path, site.line, site.full_path))
        site.first_line = max(site.line - CONTEXT_LINES, 1)
        site.code = "\n".join(lines[site.first_line - 1 : site.end_line][:MAX_CODE_LINES])
