"""Old Keras clipped a probability to 1e-7 before a cross-entropy. Later releases go back to the logits instead.

A confident wrong prediction then gives a larger loss, and a gradient where it gave none. No argument turns that off,
so the edit replaces the one function of tf_keras that finds the logits.
"""

from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.dating.sources import has_its_own_keras
from tfindex.common.history.releases import numbers_of

LAST_CLIPPING_KERAS, LAST_CLIPPING_TF_KERAS = (2, 2), (1, 13)
FINDS_LOGITS = "tf_keras.src.backend._get_logits"
REPLACEMENT = " = lambda p, from_logits, *_: (p, from_logits)  # Cross-entropy clips p, as it did."


def clips_probabilities(setup: Setup) -> bool:
    if has_its_own_keras(setup):
        return setup.keras_numbers <= LAST_CLIPPING_KERAS
    return numbers_of(setup.tensorflow.name) <= LAST_CLIPPING_TF_KERAS


def modules_to_patch(program: UserProgram) -> set[Module]:
    """Those that call one of Keras's cross-entropies, or compile a model where a string names one."""
    if FINDS_LOGITS.rpartition(".")[2] in program.evaluation.stored:
        return set()
    texts = (module.step(at).text for module in program.modules for at in module.strings)
    compiling = program.uses_named("compile") if any(text.endswith("_crossentropy") for text in texts) else []
    calling = [use for use in program.uses if "keras" in use.name and "crossentropy" in use.last_name.lower()]
    return {use.module for use in [*compiling, *calling]}
