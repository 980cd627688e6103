"""Finds the checks that could have made a message, and orders them by every clue in the paste."""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

from tfindex.asking.query.explain import credibility
from tfindex.asking.query.explain.absent import absent_checks, files_reached_by
from tfindex.asking.query.explain.checks import LOG, StoredCheck, checks_where, files_called, ops_reaching
from tfindex.asking.query.explain.kernel_choice import is_onednn_code, kernel_choice
from tfindex.asking.query.explain.logged_line import LoggedLine
from tfindex.asking.query.explain.matching import Matcher, TemplateMatch
from tfindex.asking.query.explain.origin import Origin
from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.reader import Reader
from tfindex.common.format import STALE_KERAS
from tfindex.common.grades import Grade
from tfindex.common.kernels import ANY_OP, GPU_FILE, is_onednn_op

CANDIDATES = 120
MAX_QUERY_WORDS, FIRST_WORDS = 40, 12
# Words that hint at TensorFlow, though they do not prove it.
OWN_WORDS = re.compile(
    r"\b(?:[Ll]ayers?|Eager\w+|[Cc]heckpoint|feed_dict|[Ff]etch|GraphDef|NodeDef|SavedModel|TensorShape|Tensors?)\b|:0\b"
)
# Python and NumPy say these themselves. TensorFlow imitates some, but is seldom their source.
PYTHONS_WORDING = re.compile(
    r"indexoutofrange|objecthasnoattribute|objectisnot(callable|subscriptable|iterable)|\)gotanunexpected"
    r"|requiredpositionalargument|positionalarguments?but|invalidliteralfor|^\[Errno|unsupportedoperandtype"
    r"|^operandscouldnotbebroadcast|^cannotreshapearray|isoutofboundsfor(axis|array)|objectdoesnotsupport|hasnolen"
    r"|valuestounpack|^alltheinputarray|^settinganarrayelement|^unhashabletype|gotmultiplevalues|^divisionbyzero"
    r"|^slicestepcannot|^sliceindicesmust|indicesmustbeintegers|^couldnotconvertstring|^maximumrecursion|isnotdefined$"
)
# As Python shows them, and as the code names them. A shape function's InvalidArgument becomes a ValueError.
SAME_ERRORS = frozenset({("OS", "IO"), ("Value", "InvalidArgument")})
STATUSES = ("InvalidArgument", "Unimplemented", "NotFound", "Internal", "OutOfRange", "FailedPrecondition", "DataLoss")
CLASSES_OF_ANY_STATUS = (
    "ValueError",
    "TypeError",
    "RuntimeError",
    "UnknownError",
)  # Python may turn a status into these.
# Other Keras packages have had the same words as these, so only a frame shows that one of them ran.
COPIES_OF_KERAS = ("python/keras/", "tf_keras/")
RAISES_AGAIN = re.compile(
    r"traceback_utils|/autograph/|/execute\.py|/framework/(ops|func_graph)\.py|autograph_util|/session\.py"
)
MIN_TELLING_NAME = 6
MOST_OF_A_MESSAGE = 0.8
RUNS_OTHER_OPS = re.compile(
    r"Iterator|^Dataset|(Reduce|Optimize|Finalize|Save)Dataset|Call|If$|While$|Case$|PyFunc|Xla"
)
# The atlas ties an op only to a file. Of two with one text, the op's own may well have it for another op.
CALLS_TO_AN_OWN_FILE, CALLS_TO_A_SHARED_FILE = 1, 0
# Code that an ordinary error on a CPU does not come from, unless the paste has the mark beside it.
UNLIKELY = (
    (re.compile(r"xla|/jit/|/mlir/"), re.compile(r"XLA|xla|jit"), 0.3),
    (re.compile(r"gpu|\.cu\.|cuda|cudnn"), re.compile(r"GPU"), 0.15),
    (re.compile(r"/lite/"), re.compile(r"(?i)lite|interpreter|convert"), 0.2),
    (
        re.compile(r"tpu|dtensor|tensorrt|grappler|/transforms/|tfrt|/c/experimental|/cc/|/ir/"),
        re.compile(r"TPU|DTensor"),
        0.2,
    ),
    (re.compile(r"/backend/(jax|torch|numpy|openvino)/"), re.compile(r"jax|torch|openvino"), 0.4),
    (re.compile(r"/python/(training|tools)/"), re.compile(r"training|tools|[sS]ession"), 0.08),
    (re.compile(r"/legacy/|_v1\.py"), re.compile(r"legacy|compat\.v1"), 0.05),
)


# A letter of a check's text that is in the message counts 1. Punctuation counts this much;
# the rest are shares of the sum.
TEXT = {"mark": 0.5, "exact": 0.25, "at_start": 0.1, "of_another_op": 0.25}
# A check's score is that of its text, raised or lowered by this share for each clue.
CLUES = {
    "of_the_op": 0.5,
    "calls_from_the_op": -0.04,
    "in_its_stage": 0.25,
    "only_for_its_gpu": 0.25,
    "only_before_the_op": -0.4,
    "in_logged_file": 0.3,
    "at_logged_line": 0.3,
    "called_from_logged_line": 0.2,
    "in_named_file": 0.8,
    "logs_it": 0.2,
    "in_last_frame": 0.3,
    "in_its_function": 0.3,
    "at_its_line": 0.6,
    "same_error": 0.1,
    "named_in_the_paste": 0.15,
    "other_compiler": -0.5,  # XLA has kernels of its own, with the same messages.
    "other_library": -0.15,  # So has oneDNN, and here it is likelier that the other one ran.
    "ruled_out": -0.9,  # Here it is sure.
    "python_for_an_op": -0.3,
    "same_phase": 0.15,  # Shape functions raise while a graph is built, and kernels while it runs.
    "only_context": -0.9,  # It adds to an error that is made elsewhere.
    "stale_keras": -0.06,  # These have the wording of Keras 2, but few run them, and then a frame says so.
}
LEAST_CLUES = -0.7


class Ranked(NamedTuple):
    score: float
    check: StoredCheck
    fit: TemplateMatch


def _could_quote(outer: Ranked, inner: Ranked) -> bool:
    return inner.fit.at_start and any(len(value.value) >= inner.fit.letters for value in outer.fit.values)


class Ranking:
    def __init__(self, reader: Reader, error: Error, origin: Origin, ops: list[str]) -> None:
        self.reader = reader
        self.error = error
        self.origin = origin
        self.matcher = Matcher(error.message)
        self.tied: dict[int, tuple[str, int]] = {}  # The op's own checks, with their stage and distance.
        self.choice = kernel_choice(reader, error, ops)
        self.of_onednn: set[int] = set()  # The checks that a oneDNN kernel reaches, in whatever file.
        self._exact: list[Ranked] = []
        self.files_reached: dict[str, str] = {}  # By the atlas, each with its stage.
        self._files_of_onednn: set[str] = set()
        for op in reversed(list(dict.fromkeys([*self.choice.ops, *ops[:2]]))):
            rows = reader.rows("SELECT check_id, stage, distance FROM op_checks WHERE op = ?", op)
            self.tied |= {check_id: (stage, distance) for check_id, stage, distance in rows}
            self.of_onednn.update(check_id for check_id, _, _ in rows if is_onednn_op(op))
            self.files_reached |= (files := files_reached_by(reader, op))
            self._files_of_onednn.update(files if is_onednn_op(op) else ())
        for replaced in (op for op in ops[:2] if self._files_of_onednn and not is_onednn_op(op)):
            # A twin shares headers with the kernel that it replaces, but takes at most a helper from its .cc file.
            own_files = "SELECT method_path FROM kernels WHERE op = ? AND method_path GLOB '*.cc'"
            self._files_of_onednn -= set(reader.column(own_files, replaced))
        self._read_ties = set(self.tied)
        self._shared_files = files_reached_by(reader, ANY_OP) if self.files_reached else {}
        # An op that runs a function passes on the errors of the ops inside.
        self.op = next(
            (op for op in ops[:1] if (self.tied or self.files_reached) and not RUNS_OTHER_OPS.search(op)), None
        )
        self.log = LoggedLine(reader, error)
        self.frame = error.frames[-1] if error.frames else None
        self.named_files = files_called(reader, error.file, error)

    def is_in_the_users_line(self) -> bool:
        """Python raised it there, unless the frames below were left out."""
        return self.frame is not None and not (self.origin.is_tensorflows or self.error.op_names)

    def best_first(self) -> list[Ranked]:
        ranked = []
        fits = {check: self.matcher.fit(json.loads(check.template or "[]")) for check in self._candidates()}
        fits |= absent_checks(self.reader, self.matcher)
        self._link_checks_to_op_by_file(fits)
        for check, fit in fits.items():
            is_ruled_out = self._is_of_the_other_device(check) or (self.choice.is_onednn and self._is_ruled_out(check))
            if self._is_credible(check, fit) and not is_ruled_out:
                text = (fit.letters + fit.marks * TEXT["mark"]) * fit.coverage
                text *= (1 + TEXT["exact"] * fit.exact) * (1 + TEXT["at_start"] * fit.at_start)
                text *= TEXT["of_another_op"] if self.belongs_to_another_op(check) else 1
                ranked.append(Ranked(text * (1 + self._clues(check)), check, fit))
        self._exact = [one for one in ranked if one.fit.exact]
        # Of two copies of one check, the shorter path is the commoner thing: dropout.py, not alpha_dropout.py.
        return sorted(ranked, key=lambda one: (-one.score, len(one.check.path), one.check.id))

    def _link_checks_to_op_by_file(self, checks: Collection[StoredCheck]) -> None:
        """Links checks to the op by the file that they are in.

        It skips files in which some check is already linked by analysis of the code.
        """
        read_files = {check.path for check in checks if check.id in self._read_ties}
        for check in (check for check in checks if check.path not in read_files):
            if stage := self.files_reached.get(check.path):
                self.tied.setdefault(check.id, (stage, CALLS_TO_AN_OWN_FILE))
            elif stage := self._shared_files.get(check.path):
                self.tied.setdefault(check.id, (stage, CALLS_TO_A_SHARED_FILE))

    def _is_of_the_other_device(self, check: StoredCheck) -> bool:
        return (
            self.error.device == "CPU" and re.search(GPU_FILE, check.path) is not None and check not in self.log.checks
        )

    def _candidates(self) -> list[StoredCheck]:
        words = list(dict.fromkeys(word.lower() for word in self.matcher.words))[:MAX_QUERY_WORDS]
        ids = words and self.reader.column(
            "SELECT rowid FROM _check_words WHERE _check_words MATCH ? ORDER BY rank LIMIT ?",
            " OR ".join(f'"{word}"' for word in words),
            CANDIDATES,
        )
        # The ranking above favours long templates. A short one is found by the words the message starts with.
        ids += words[1:] and self.reader.column(
            "SELECT rowid FROM _check_words WHERE _check_words MATCH ? ORDER BY rank LIMIT ?",
            " OR ".join(
                f'"{a} {b}"' for a, b in zip(self.matcher.words[:FIRST_WORDS], self.matcher.words[1:], strict=False)
            ),
            CANDIDATES,
        )
        wanted = json.dumps([*ids, *self.tied, *(check.id for check in self.log.checks)])
        test = "_template NOT NULL AND checks.id IN (SELECT value FROM json_each(?))"
        logged = checks_where(self.reader, test, wanted, table="log_lines") if self.error.exception is None else []
        return checks_where(self.reader, test, wanted) + logged

    def is_certain(self, best: Ranked, rivals: list[Ranked]) -> bool:
        """Its whole text is there, the paste is TensorFlow's, and no other place has as good a claim."""
        is_marked = (
            self.origin.is_tensorflows or self.error.is_log_line or best.fit.letters >= credibility.LETTERS_THAT_PROVE
        )
        is_marked = is_marked and not self.is_in_the_users_line()
        equals = [one.check for one in rivals if one.fit.exact and one.fit.letters >= best.fit.letters]
        pointers = self._count_location_clues(best.check)
        is_alone = all(self._count_location_clues(other) < pointers or not self._agrees(other) for other in equals)
        copy = next((folder for folder in COPIES_OF_KERAS if folder in best.check.path), None)
        is_in_old_keras = copy is not None and not any(copy in frame.path for frame in self.error.frames)
        is_alone = is_alone and not self._has_a_better_claim_elsewhere(best)
        is_alone = is_alone and not self._is_unrelated_to_op(best) and not self._may_be_in_an_absent_file(best.check)
        is_alone = is_alone and not self._is_also_chosen_at_run_time(best.check) and not self._only_adds_context(best)
        return best.fit.exact and is_marked and is_alone and not is_in_old_keras and self._agrees(best.check)

    def _is_unrelated_to_op(self, best: Ranked) -> bool:
        """Whether the best match is probably a coincidence: the op does not reach it, and either a check of the op
        matches exactly, or the error is from the op's kernel and only a few words match."""
        if best.check.id in self.tied:
            return False
        if any(one.check.id in self.tied for one in self._exact):
            return True
        is_from_the_ops_kernel = self.op is not None and self.error.is_from_a_kernel
        is_a_few_words = best.fit.share < MOST_OF_A_MESSAGE and best.fit.letters < credibility.LONG_RUN
        return is_from_the_ops_kernel and is_a_few_words and not self.log.names(best.check)

    def _has_a_better_claim_elsewhere(self, best: Ranked) -> bool:
        """Another check has more of the message's words, or as many and stands in the file that the log names."""
        if self.log.names(best.check):
            return False
        rivals = [one for one in self._exact if not _could_quote(one, best)]
        if any(self.log.names(one.check) and one.fit.letters >= best.fit.letters for one in rivals):
            return True
        has_more_words = any(one.fit.at_start and one.fit.letters > best.fit.letters for one in rivals)
        return has_more_words and best.fit.share < MOST_OF_A_MESSAGE

    def _only_adds_context(self, one: Ranked) -> bool:
        """It puts its words before or after an error that was made elsewhere."""
        return one.check.error is None and (not one.fit.at_start or "message()" in (one.check.message or ""))

    def _is_also_chosen_at_run_time(self, check: StoredCheck) -> bool:
        """Whether another check of its file has its text as one side of a `?:`, and so has no template."""
        text = max(json.loads(check.template or '[""]')[::2], key=len).strip()
        query = (
            "SELECT 1 FROM symbols JOIN checks ON symbol_id = symbols.id WHERE symbols.path = ? AND instr(message, ?)"
        )
        return bool(text) and self.reader.row(f"{query} AND _template IS NULL", check.path, f'"{text}') is not None

    def _may_be_in_an_absent_file(self, check: StoredCheck) -> bool:
        """Whether the message may really come from a source file that is not on this machine, and not from this check.

        That can only be so with no sources and an atlas of another release.
        """
        meta = self.reader.meta
        if meta["source"] or meta.get("atlas_certainty") == Grade.KNOWN or check in self.log.checks:
            return False
        if check.path.endswith(".py"):
            return self.error.is_from_cpp and not self._in_frame(check)
        is_of_the_op = check.id in self._read_ties and self.is_in_its_stage(self.tied[check.id][0])
        return not is_of_the_op or (self.choice.is_onednn and self._is_of_the_other_library(check))

    def _is_of_the_other_library(self, check: StoredCheck) -> bool:
        if not self.choice.is_onednn:
            return is_onednn_code(check.path)
        is_reached_by_onednn = check.id in self.of_onednn or check.path in self._files_of_onednn
        return "/core/kernels/" in check.path and not is_onednn_code(check.path) and not is_reached_by_onednn

    def _is_ruled_out(self, check: StoredCheck) -> bool:
        return self.choice.is_settled and self._is_of_the_other_library(check) and check not in self.log.checks

    def _agrees(self, check: StoredCheck) -> bool:
        """With the exception's class, the last frame, a logged line, and what ran the op."""
        error, is_python = self.error, check.path.endswith(".py")
        has_class = error.exception and check.error and check.error != LOG and (is_python or check.error.isalpha())
        is_wrapped = not is_python and error.exception in CLASSES_OF_ANY_STATUS
        if has_class and not is_wrapped and not self._same_error(check) and (is_python or check.error in STATUSES):
            return False
        frame = (
            self.frame
            if self.frame and self.frame.is_tensorflows and not RAISES_AGAIN.search(self.frame.path)
            else None
        )
        if frame and is_python and not error.is_log_line:
            is_elsewhere = frame.function and not check.function.endswith("." + frame.function.rpartition(".")[2])
            if not self._in_frame(check) or is_elsewhere:
                return False
        is_generic = check.function.endswith("AssertOp::Compute")
        is_reached = self.log.allows(check) and not self._is_ruled_out(check)
        return is_reached and not (
            is_generic or (is_python and error.is_from_a_kernel) or self._is_of_the_other_compiler(check)
        )

    def _is_of_the_other_compiler(self, check: StoredCheck) -> bool:
        is_xlas = "xla" in check.path
        return "/kernels/" in check.path and is_xlas != self.error.is_compiled and bool(self.error.op_names)

    def _is_named(self, check: StoredCheck) -> bool:
        owner, _, last = check.function.rpartition(".")
        name = owner.rpartition(".")[2] if last in ("call", "build", "__init__", "compute_output_shape") else last
        return len(name) > MIN_TELLING_NAME and bool(
            re.search(rf"(?<![a-z_]){re.escape(name)}\b", self.error.traceback)
        )

    def _count_location_clues(self, check: StoredCheck) -> int:
        """How many things in the paste, besides its text, lead to this check."""
        frame, stage = self.frame, self.tied.get(check.id, ("", 0))[0]
        is_in_function = frame and self._in_frame(check) and check.function.endswith(f".{frame.function}")
        in_frames = (self._in_frame(check), is_in_function)
        in_the_log = (self.log.leads_to_its_file(check), check in self.log.checks)
        in_the_op = (stage, self.is_in_its_stage(stage), stage == self.stage())
        return sum(map(bool, (*in_frames, *in_the_log, *in_the_op)))

    def is_in_its_stage(self, stage: str | None) -> bool:
        """Code that the CPU's and the GPU's kernels share has the stage `kernel`."""
        return stage == self.stage() or (stage, self.stage()) == ("kernel", "gpu")

    def stage(self) -> str:
        if self.error.at_graph_building or self.error.is_compiled:
            return "shape" if self.error.at_graph_building else "xla"
        return "gpu" if self.error.device == "GPU" else "kernel"

    def belongs_to_another_op(self, check: StoredCheck) -> bool:
        """Whether the check is in a kernel that only other ops reach.

        False if one of those is an internal op (`_...`), since it may have replaced this op.
        """
        if self.op is None or check.id in self.tied or self.log.names(check) or "/kernels/" not in check.path:
            return False
        owners = ops_reaching(self.reader, check)
        return bool(owners) and not any(owner.startswith("_") for owner in owners)

    def _in_frame(self, check: StoredCheck) -> bool:
        """Whether it is in the file of the innermost frame, or in the one that a log line names."""
        innermost = self.frame.path.replace("tensorflow_core/", "tensorflow/") if self.frame else ""
        return check.path in self.named_files or innermost.endswith(check.path.replace("_core/", "/", 1))

    def _is_credible(self, check: StoredCheck, fit: TemplateMatch) -> bool:
        """The less else points to a check, the more of its text must be there."""
        error = self.error
        is_pythons_own = PYTHONS_WORDING.search(error.message.squashed[:200])
        if (
            error.is_from_a_kernel
            and check.path.endswith(".py")
            and not error.at_graph_building
            and not error.exception
        ):
            return False
        if self.is_in_the_users_line():  # People leave the library's frames out, so a whole message still counts.
            return (
                credibility.meets(fit, credibility.IN_THE_USERS_LINE) and self._same_error(check) and not is_pythons_own
            )
        if self._in_frame(check) or check.id in self.tied or check in self.log.checks:
            if credibility.meets(fit, credibility.WHERE_THE_PASTE_POINTS):
                return True
        elif is_pythons_own and not (error.op_names and fit.exact):
            return False
        if self.origin.is_tensorflows or error.is_log_line or OWN_WORDS.search(error.message.text):
            return credibility.meets(fit, credibility.IN_TENSORFLOWS_PASTE)
        if credibility.meets(fit, credibility.BY_A_LONG_RUN):
            return True
        if error.exception and not self._same_error(check) and fit.letters < credibility.LETTERS_AGAINST_THE_CLASS:
            return False
        is_cut_off = not error.exception and credibility.meets(fit, [credibility.CUT_OFF])
        return is_cut_off or credibility.meets(fit, credibility.IN_ANY_PASTE)

    def _same_error(self, check: StoredCheck) -> bool:
        pasted, own = ((name or "").removesuffix("Error") for name in (self.error.exception, check.error))
        return pasted == own or (pasted, own) in SAME_ERRORS

    def _clues(self, check: StoredCheck) -> float:
        error, frame = self.error, self.frame if self._in_frame(check) else None
        stage, distance = self.tied.get(check.id, (None, 0))
        is_from_an_op = error.at_graph_building or "[Op:" in error.whole
        is_python = check.path.endswith(".py")
        is_shape_code = "/ops/" in check.path or "shape_" in check.path.replace("shape_ops", "")
        clues = {
            "of_the_op": bool(stage),
            "calls_from_the_op": distance,
            "in_its_stage": self.is_in_its_stage(stage),
            "only_for_its_gpu": stage == self.stage() == "gpu",
            "only_before_the_op": stage == "python",
            "in_logged_file": self.log.leads_to_its_file(check),
            "at_logged_line": check in self.log.checks,
            "called_from_logged_line": self.log.calls(check),
            "in_named_file": check.path in self.named_files,
            "logs_it": error.is_log_line and check.error == LOG,
            "in_last_frame": bool(frame),
            "in_its_function": bool(frame and check.function.endswith(f".{frame.function}")),
            "at_its_line": bool(frame and check.line <= (frame.line or 0) <= check.end_line),
            "same_error": (1 if self._same_error(check) else -1) if error.exception else 0,
            "named_in_the_paste": self._is_named(check),
            "other_compiler": self._is_of_the_other_compiler(check),
            "other_library": self._is_of_the_other_library(check),
            "ruled_out": self._is_ruled_out(check),
            "python_for_an_op": is_python and is_from_an_op,
            "same_phase": (1 if is_shape_code == error.at_graph_building else -1) * (is_from_an_op and not is_python),
            "only_context": check.error is None,
            "stale_keras": check.path.startswith((STALE_KERAS, "tf_keras/")),
        }
        remote = sum(cost for path, mark, cost in UNLIKELY if path.search(check.path) and not mark.search(error.whole))
        return max(sum(CLUES[clue] * value for clue, value in clues.items()) - remote, LEAST_CLUES)
