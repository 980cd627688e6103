"""Whether the names that a project uses are there in an environment, and what to change if they are not."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tfindex.common.cache.environments import Environment
from tfindex.common.history.installing import days_after
from tfindex.common.history.releases import TENSORFLOW
from tfindex.making.environments.recipe import Firmness, Recipe, WantedPackage
from tfindex.making.environments.resolving import Resolution
from tfindex.making.locate.child import QUIET_ENVIRONMENT, environment_for, how_it_ended

SCRIPT = Path(__file__).with_name("try_names.py")
TIMEOUT, MAX_CRASHES = 300, 3
# From the day of the version that lacks the name. The last is for a name that is newer than the project seemed.
STEPS_IN_DAYS = (-1, -270, -730, 550)
WHOLE_STEP_IN_DAYS = -365  # For a package that fails because of another.

Names = Mapping[str, str | None]  # Each dotted name, with its distribution if that is known.


def failing_names(environment: Environment, names: Names) -> dict[str, str]:
    """Each with its error. This also compiles what they import, so that the script need not."""
    variables = environment_for(environment.base) | QUIET_ENVIRONMENT | {"MPLBACKEND": "Agg"}
    own = {name: value for name, value in variables.items() if not name.startswith("PYTHON")}
    failing, pending = dict[str, str](), sorted(name for name in names if name.isascii())
    for _ in range(MAX_CRASHES):
        if not pending:
            break
        with TemporaryDirectory(prefix="tfindex-") as scratch:
            asked, output = Path(scratch, "names.txt"), Path(scratch, "tried.txt")
            asked.write_text("\n".join(pending))
            output.touch()
            command = [environment.interpreter, "-s", str(SCRIPT), str(output), str(asked)]
            ending = f"no answer in {TIMEOUT} s"
            with suppress(subprocess.TimeoutExpired):
                ended = subprocess.run(
                    command, cwd=scratch, env=own, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT
                )
                ending = how_it_ended(ended.returncode)
            tried = [line.split(" ", 1) for line in output.read_text().splitlines()]
        failing |= {name: problem for name, problem in tried if problem}
        if pending := pending[len(tried) :]:
            crashed = pending[0].partition(".")[0]
            failing[pending[0]] = ending
            pending = [name for name in pending if name.partition(".")[0] != crashed]
    return failing


def recipes_for_other_dates(resolution: Resolution, distributions: set[str]) -> Iterator[Recipe]:
    """The same recipe with other days: first for those distributions alone, then for all."""
    recipe = resolution.recipe
    if recipe.day is None or not distributions:
        return
    for days in STEPS_IN_DAYS:
        stepped = recipe
        for name in sorted(distributions - {TENSORFLOW}):
            own = [want for want in recipe.wants if want.name == name]
            package = resolution.package(name)
            if package and package.day and all(want.firmness is not Firmness.FIXED for want in own):
                pin = next((want.at_least for want in own), None)
                moved = WantedPackage(pin or name, Firmness.NEEDED, day=days_after(package.day, days), at_least=pin)
                stepped = replace(stepped, wants=(*(want for want in stepped.wants if want.name != name), moved))
        yield stepped
    yield replace(recipe, day=days_after(recipe.day, WHOLE_STEP_IN_DAYS))
