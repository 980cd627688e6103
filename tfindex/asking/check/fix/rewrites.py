"""Old calls whose exact twin takes more than another name."""

from collections.abc import Callable
from typing import NamedTuple

from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.edits.editing import Editor
from tfindex.common.porting.facts import CallShape, SafeCallShape
from tfindex.making.extract.python.facts import STRING
from tfindex.making.extract.python.layout import CharSpan

ORDERINGS = {"th": "channels_first", "tf": "channels_last"}


class CallRewrite(NamedTuple):
    target: str  # Whole; with a dot first for another method of the same object.
    keeps: SafeCallShape
    edit: Callable[[Editor, ApiUse], None]


CLASSES_OF = """\
def classes_of(scores):
    return scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")\
"""


def _classes(editor: Editor, use: ApiUse) -> None:
    span = editor.call_of(use).span
    editor.wrap(span, editor.add_function("classes_of", CLASSES_OF, span.start) + "(", ")")


def _looked_up(editor: Editor, span: CharSpan, table: str) -> None:
    editor.wrap(span, table.replace('"', editor.quote_at(span.start)) + "[", "]")


def _ordering(editor: Editor, use: ApiUse) -> None:
    _looked_up(editor, editor.call_of(use).span, 'dict(channels_first="th", channels_last="tf")')


def _data_format(editor: Editor, use: ApiUse) -> None:
    ordering = use.positional[0] if use.positional else None
    if ordering and use.module.step(ordering).text in ORDERINGS and use.module.step(ordering).kind == STRING:
        editor.replace_string(ordering, ORDERINGS[use.module.step(ordering).text])
    else:
        _looked_up(editor, editor.argument(use, "", 0).value, 'dict(th="channels_first", tf="channels_last")')


def _sequence_loss(editor: Editor, use: ApiUse) -> None:
    editor.name_arguments(use, ["logits", "labels", "weights"])
    if "targets" in use.keywords:
        editor.rename_keyword(use, "targets", "labels")
    editor.add_keywords(use, {"loss_collection": "None", "reduction": '"weighted_mean"'})


# By the last name of the old call.
REWRITES = {
    "predict_classes": CallRewrite(".predict", SafeCallShape(3, frozenset({"x", "batch_size", "verbose"})), _classes),
    "image_dim_ordering": CallRewrite("keras.backend.image_data_format", SafeCallShape(0), _ordering),
    "set_image_dim_ordering": CallRewrite("keras.backend.set_image_data_format", SafeCallShape(1), _data_format),
    "sequence_loss": CallRewrite(
        "tf.compat.v1.losses.sparse_softmax_cross_entropy",
        SafeCallShape(3, frozenset({"logits", "targets", "weights"})),
        _sequence_loss,
    ),
}
NOT_THE_SAME = "legacy_seq2seq", "nn.seq2seq"  # Their sequence_loss takes lists.


def rewrite_of(name: str, call: CallShape | None) -> CallRewrite | None:
    rewrite = REWRITES.get(name.rpartition(".")[2])
    is_other = any(module in name for module in NOT_THE_SAME)
    return rewrite if rewrite and not is_other and rewrite.keeps.allows(call) else None
