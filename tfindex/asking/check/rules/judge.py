"""Judges each name and keyword of a program by the index, or by the history where the index has another Keras."""

import re
from functools import cache, partial

from tfindex.asking.check.code.modules import module_of
from tfindex.asking.check.code.scripts import Script, UnreadableError, read_script
from tfindex.asking.check.code.setups import LAST_OF_KERAS_2, NEEDS_KERAS_2
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import TensorFlowName
from tfindex.asking.check.installed import Installed
from tfindex.asking.query.porting.advice import PortingAdvice, advice_for
from tfindex.asking.query.porting.arguments import advice_on, fact_on, takes
from tfindex.asking.query.porting.name_status import NameStatus, status_of_member, status_of_name
from tfindex.asking.query.porting.strings import valid_strings
from tfindex.asking.query.reader import Reader
from tfindex.common.history.names import ROOTS, names_for
from tfindex.common.history.releases import TENSORFLOW, Release, in_words, release_named
from tfindex.common.porting.facts import plain


class Judge:
    """It remembers its verdicts, since a project uses few names many times."""

    def __init__(self, reader: Reader, installed: Installed) -> None:
        self.reader, self.installed = reader, installed
        self._of_name = cache(self._judge_name)
        self._of_member = cache(self._judge_member)
        self._private_module = cache(self._read_private)
        self._takes = cache(partial(takes, reader))
        self.on_a_refused_keyword = cache(self._refusal)
        self.on_an_ignored_keyword = cache(self._ignoring)
        self.valid_strings = cache(self._strings)
        self._by_history = cache(self._judge_by_history)

    def _other_keras(self, name: str, is_legacy: bool) -> Release | None:
        """The release that a name is to be judged by, if the index does not have it."""
        if name.startswith("tf_keras"):
            return self.installed.tf_keras
        if name.startswith("keras") and not self.installed.is_keras_3:
            return self.installed.keras
        is_switched = is_legacy and self.installed.is_keras_3 and not self.installed.is_legacy_keras
        return release_named(TENSORFLOW, LAST_OF_KERAS_2) if is_switched and NEEDS_KERAS_2.match(name) else None

    def name_status(self, use: ApiUse, is_legacy: bool = False) -> NameStatus:
        if use.name.partition(".")[0] not in ROOTS:
            return NameStatus("unknown", use.name)
        if release := self._other_keras(use.name, is_legacy):
            was_a_method = names_for(use.name).releases(use.name) & (release.bit - 1)  # Else it may be an attribute.
            is_judged = isinstance(use.meant, TensorFlowName) or (use.arguments is not None and was_a_method)
            return self._by_history(use.name, release) if is_judged else NameStatus("unknown", use.name)
        if isinstance(use.meant, TensorFlowName):
            return self._of_name(use.name, use.meant.imported)
        return self._of_member(use.meant.cls, use.meant.member or "", use.arguments is not None, bool(use.meant.own))

    def _judge_name(self, name: str, imported: int) -> NameStatus:
        status = status_of_name(self.reader, name, imported)
        parts = name.split(".")
        if status.kind == "unknown" and parts[1:2] == ["python"] and len(parts) > imported > 2:
            module, member = ".".join(parts[:imported]), parts[imported]
            if self._lacks("/".join(["tensorflow", *parts[1:imported]]) + ".py", member):
                return NameStatus(
                    "missing", f"{module}.{member}", None, f"{module} is private, and no longer has {member}."
                )
        return status

    def _read_private(self, path: str) -> Script | None:
        location = self.reader.location(path, 1)
        try:
            return read_script(location.full_path) if location and "_pb2" not in path else None
        except UnreadableError:
            return None

    def _lacks(self, path: str, member: str) -> bool:
        """Most names have a `def` or a `class`, which spares the parsing."""
        script = self._private_module(path)
        if script is None or member.startswith("__") or f"\ndef {member}(" in script.code:
            return False
        if f"\nclass {member}(" in script.code or "globals" in (module := module_of(script)).calls_by_name:
            return False
        if not module.facts.assigned.keys().isdisjoint((member, "__getattr__")):
            return False
        starred = (self._private_module(star.text.replace(".", "/") + ".py") for star in module.stars)
        defining = re.compile(rf"(?m)^(def |class )?{member}\b|import (\*|.*\b{member}$)")
        return all(script and not defining.search(script.code) for script in starred)

    def _judge_by_history(self, name: str, release: Release) -> NameStatus:
        names = names_for(name)
        known, title = names.reach(name), f"{release.package} {release.name}"
        if not names.may_have(name) & release.bit:
            where = in_words(names.package, names.releases(known))
            advice = advice_for(self.reader, known.replace("tf_keras.", "keras."))
            text = f" {advice.text}" if advice and not advice.replacement else ""
            return NameStatus("missing", known, None, f"{known} is in {names.package} {where}, not in {title}.{text}")
        is_module = all(entry.kind == "module" for entry in names.meanings(known))
        if known != name and is_module and not name.removeprefix(known).startswith(("._", ".src", ".api", ".protobuf")):
            unknown = ".".join(name.split(".")[: known.count(".") + 2])
            advice = advice_for(self.reader, unknown.replace("tf_keras.", "keras."))
            return NameStatus(
                "missing", unknown, None, f"{title} has no {unknown}. {advice.text if advice else ''}".strip()
            )
        return NameStatus("unknown", name)

    def _judge_member(self, cls: str, member: str, is_called: bool, is_subclass: bool) -> NameStatus:
        made = self._of_name(cls.replace("compat.v1.Variable", "Variable"), 0)  # What it makes is of today's class.
        is_same = made.kind != "missing" or (made.advice and made.advice.keeps)
        if not (made.public and is_same):
            return NameStatus("unknown", f"{cls}.{member}")
        return status_of_member(self.reader, made.public, member, is_called and not is_subclass)

    def _refusal(self, public: str, keyword: str) -> PortingAdvice | None:
        if self._takes(public, keyword) is not False:
            return None
        advice = advice_on(self.reader, public, keyword) or PortingAdvice(
            f"`tfindex doc {public}` lists its arguments."
        )
        return advice._replace(for_new_code=f"{public} has no argument {keyword}. {advice.text}")

    def _ignoring(self, public: str, keyword: str) -> str | None:
        fact = fact_on(self.reader, public, keyword) if self._takes(public, keyword) is None else None
        if fact and fact.until and self.installed.is_keras_3 and "ignored" in fact.marks:
            return f"{public} ignores {keyword}, so the results change. {plain(fact.advice)}"
        return None

    def _strings(self, kind: str) -> frozenset[str] | None:
        return valid_strings(self.reader, kind) if self.installed.is_keras_3 else None
