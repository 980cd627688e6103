"""A keyword that a function or a class of TensorFlow's refused."""

import re
from difflib import get_close_matches

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.in_history import INSTALL_ONLY_TENSORFLOW, releases_taking
from tfindex.asking.query.explain.advice.computed.public_names import WRITTEN, callees, public_spelling
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.porting.arguments import advice_on, parameters_in, takes
from tfindex.asking.query.porting.name_status import status_of_name
from tfindex.asking.query.reader import Reader

OF_OTHERS = re.compile(r"(np|numpy|pd)\.\w+$")  # They take tensors too, so the line may well name TensorFlow.
MAX_KEYWORDS = 4
A_SLIP = 0.85  # So alike that a letter or two were mistyped.
REASONS = PatternRegistry()


@REASONS.on(r"[gG]otanunexpectedkeywordargument'(\w+)'")
def _refused_by_python(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """Python words it alike for every library, and scikit-learn has a `fit` too."""
    named = re.search(r"([\w.]+)\(\)$", found.string[max(found.start() - 200, 0) : found.start()])
    owner, keyword, frames = named[1] if named else "", found[1], case.error.frames
    is_a_method = owner.rpartition(".")[0][:1].isupper()
    if is_a_method and not (case.origin.is_tensorflows or callees(case.reader, owner)):
        return None  # Python names its class, which is none of TensorFlow's.
    if advice := _refused(keyword, owner, case, is_tensorflows=case.origin.is_tensorflows):
        return advice
    is_inside = bool(frames) and frames[-1].is_tensorflows and f"{keyword}=" not in case.code
    passes_it = is_inside and (not frames[-1].code or f"{keyword}=" in frames[-1].code)
    if passes_it and owner and "__init__" not in owner:
        return ErrorAdvice(
            "keyword-between-packages",
            f"Keras or TensorFlow itself passes {keyword}, so their versions are not compatible.",
            INSTALL_ONLY_TENSORFLOW,
        )
    return None


@REASONS.on(
    r"Unrecognizedkeywordarguments(?:passedto(\w+))?:(.{0,400})",
    r"(?:Argument\(s\)notrecognized|[kK]eywordargumentnotunderstood|Invalidkeywordarguments?\S{0,30}?)():(.{0,400})",
)
def _refused_by_keras(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    keywords = list(dict.fromkeys(re.findall(r"(\w+)'(?=[:,\])]|$)", found[2])))[:MAX_KEYWORDS]
    each = [advice for word in keywords if (advice := _refused(word, found[1] or "", case, is_tensorflows=True))]
    for other in each[1:]:
        each[0].problem += f" {other.problem}"
        each[0].cure = f"{each[0].cure} {other.cure}"
    return next(iter(each), None)


def _refused(keyword: str, owner: str, case: Case, is_tensorflows: bool) -> ErrorAdvice | None:
    reader, is_other = case.reader, case.origin.is_another_release(case.reader)
    written = _call_with(keyword, case.code)
    if written and OF_OTHERS.match(written):
        return None
    if written and WRITTEN.match(written) and status_of_name(reader, public_spelling(written)).kind == "missing":
        return _of_an_old_function(public_spelling(written), keyword)
    by_the_line = callees(reader, written) if written else []
    candidates = by_the_line + (callees(reader, owner) if owner else [])
    refusing = [name for name in candidates if takes(reader, name, keyword) is not True]
    dated = next(filter(None, (releases_taking(name, keyword) for name in candidates)), "")
    spelt_out = by_the_line if written and WRITTEN.match(written) else []
    for name in [] if is_other else refusing:
        if advice := advice_on(reader, name, keyword):
            doubt = (
                None
                if is_tensorflows or name in spelt_out
                else f"Your error text does not show that the code calls {name}."
            )
            return ErrorAdvice("keyword-is-gone", f"{name} has no argument {keyword}.", advice.text, doubt=doubt)
    if dated and not refusing:
        return _newer(dated)
    is_nameless = not candidates and (is_tensorflows or (case.origin.shows_tensorflow and owner in ("", "__init__")))
    if (is_other or is_nameless) and (advice := advice_on(reader, None, keyword)):
        return ErrorAdvice(
            "keyword-is-gone",
            f"{dated} Your version does not accept it."
            if dated
            else f"Your version does not accept {keyword}. Only some versions do.",
            "Install the version that the code was written for. Run `tfindex check` on the code to see which one. "
            f"With a current version: {advice.text}",
            doubt="Your error text does not show the function or the version.",
        )
    if (
        not (refusing and written and (is_tensorflows or spelt_out) and (by_the_line or len(candidates) == 1))
        or is_other
    ):
        return None
    close = _close_keywords(reader, refusing[0], keyword)
    cure = f"Write {' or '.join(close)}." if close else "Remove it, or check if a bracket is in the wrong place."
    return ErrorAdvice(
        "keyword-unknown",
        f"{refusing[0]} has no argument {keyword}. {dated}".strip(),
        f"{cure} `tfindex doc {refusing[0]}` lists the arguments.",
        doubt=None
        if len(close) == 1 and len(candidates) <= len(by_the_line) + 1
        else "It is not clear which argument you meant.",
    )


def _newer(dated: str) -> ErrorAdvice:
    cure = "Upgrade to one of those versions. If you import Keras as keras, upgrade the keras package."
    return ErrorAdvice("keyword-is-newer", f"{dated} Your version does not accept it.", cure)


def _of_an_old_function(name: str, keyword: str) -> ErrorAdvice | None:
    """The program had a function that the index lacks, so only the history can tell."""
    dated = releases_taking(name, keyword)
    return _newer(dated) if dated else None


def _call_with(keyword: str, code: str) -> str | None:
    """The name before the bracket that is still open where the keyword stands."""
    if not (given := re.search(rf"\b{keyword} *=(?!=)", code)):
        return None
    open_calls: list[str] = []
    for bracket in re.finditer(r"([\w.]*)\(|\)", code[: given.start()]):
        if bracket[0] == ")":
            del open_calls[-1:]
        else:
            open_calls.append(bracket[1])
    return open_calls[-1] if open_calls else None


def _close_keywords(reader: Reader, public: str, keyword: str) -> list[str]:
    parameters = parameters_in(reader.public_symbol(public).signature)
    names = sorted(parameters.names) if parameters else []
    return get_close_matches(keyword, names, cutoff=A_SLIP) or get_close_matches(keyword, names)
