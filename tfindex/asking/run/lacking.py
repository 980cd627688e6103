"""What to say of modules that the environment lacks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from tfindex.asking.check.dating.folders import is_shared, project_folders
from tfindex.asking.check.dating.requirements import parse_requirement
from tfindex.asking.check.plan.neighbours import distribution_giving
from tfindex.asking.run.request import RunRequest

INSTALL_LINE = re.compile(r"(?:pip3?|conda) install ([^\n`]*)")


def lacking_in_words(request: RunRequest, modules: list[str]) -> str:
    """A package that only the README names is never installed unasked, but the user gets the command."""
    by_table = {module: known.name for module in modules if (known := distribution_giving(module))}
    in_readme = dict(_named_in_the_readme(request))
    packages = [by_table.get(module) or in_readme.get(canonicalize_name(module)) for module in modules]
    names = ", ".join(modules)
    if not all(packages):
        return (
            f"No installed package provides {names}, and tfindex does not guess a package from an import's name. "
            "It may be a file that the project lacks. If it is a package, add --with PACKAGE after `run`."
        )
    line = request._replace(packages=(*request.packages, *filter(None, packages))).line()
    if len(by_table) == len(modules):
        return f"The environment lacks {names}. Run: {line}"
    return f"The environment lacks {names}, which the README installs. If you trust that package, run: {line}"


def _named_in_the_readme(request: RunRequest) -> Iterator[tuple[str, str]]:
    """Each by its module's likely name, with the requirement as it is written there."""
    folder = project_folders(Path(request.start))[-1]
    for file in [] if is_shared(folder) else sorted(folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")):
        with suppress(OSError):
            lines = INSTALL_LINE.findall(file.read_text(encoding="utf-8", errors="replace"))
            for word in (word.strip("'\"") for line in lines for word in line.split()):
                if stated := parse_requirement(str(file), word):
                    last = re.split(r"[@#]", stated.name.rpartition("/")[2])[0].removesuffix(".git")
                    yield canonicalize_name(last), stated.requirement
