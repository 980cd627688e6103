"""What to try after a script has failed in its environment."""

import re
from dataclasses import dataclass

from tfindex.asking.query.explain.origin import WITH_TENSORFLOW, whose
from tfindex.asking.query.explain.paste import errors_in
from tfindex.asking.run.lacking import lacking_in_words
from tfindex.asking.run.request import Ready, RunRequest
from tfindex.common.history.installing import PYTHON_2, days_after, with_python
from tfindex.common.history.releases import TENSORFLOW, release_named, releases_of

NO_MODULE = re.compile(r"No module named '?(\w+)'?\s*\Z")
OF_PYTHON_2 = re.compile(
    r"name '(xrange|unicode|basestring|raw_input|unichr|long|reduce)' is not|'(iter\w+|has_key)'\s*\Z"
)
OF_ANOTHER_VERSION = re.compile(r"(?m)^(AttributeError|ImportError|ModuleNotFoundError|TypeError)\b")
OF_THE_MACHINE = re.compile(
    r"(?m)^[\w.]*((?<!Module)NotFound|Permission|URL|HTTP|Memory|OS|IO|ResourceExhausted)Error\b"
)
OF_A_SESSION = re.compile(r"You must feed a value|uninitialized value")  # Every release fails on these alike.
STEP_IN_DAYS = -365


@dataclass
class Failure:
    is_of_tensorflow: bool  # Then an index of that release can explain it.
    next_step: str | None


def failure_of(traceback: str, request: RunRequest, ready: Ready) -> Failure:
    if (missing := NO_MODULE.search(traceback)) and missing[1] not in ("tensorflow", "keras"):
        return Failure(False, lacking_in_words(request, [missing[1]]))
    environment, error = ready.environment, next(errors_in(traceback))
    is_ours = whose(error).owner in WITH_TENSORFLOW
    release = release_named(TENSORFLOW, environment.release)
    could_be_python_2 = environment.python != PYTHON_2 and release and release.bit & with_python(PYTHON_2)
    if could_be_python_2 and OF_PYTHON_2.search(traceback):
        line = request._replace(packages=(*request.packages, f"python={PYTHON_2}")).line()
        return Failure(False, f"That line is written for Python 2. Run: {line}")
    ending = error.text
    is_in_a_package = any(frame.package for frame in error.frames[-1:])
    is_of_a_feed = any(frame.path.endswith("client/session.py") for frame in error.frames[-1:])
    if is_of_a_feed or OF_A_SESSION.search(ending):
        return Failure(is_ours, None)
    if OF_THE_MACHINE.search(ending) or not (is_ours or is_in_a_package or OF_ANOTHER_VERSION.search(ending)):
        return Failure(is_ours, None)
    earlier = _earlier(request, ready, is_ours)
    return Failure(is_ours, earlier and f"If the project is older than this environment, run: {earlier.line()}")


def _earlier(request: RunRequest, ready: Ready, is_ours: bool) -> RunRequest | None:
    day = ready.environment.day and days_after(ready.environment.day, STEP_IN_DAYS)
    by_day = request._replace(date=day[:7], release=None) if day and day >= releases_of(TENSORFLOW)[0].day else None
    by_release = request._replace(release=ready.other_release, date=None) if ready.other_release else None
    return (by_release or by_day) if is_ours else (by_day or by_release)
