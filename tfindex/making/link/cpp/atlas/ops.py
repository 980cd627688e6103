"""Gives ops their files and their rewrites, and Lite's ops their kernels, from the atlas."""

from collections.abc import Iterator

from tfindex.common.format import ATLAS
from tfindex.common.rows import LiteOpRow, LiteTypeRow, OpRewriteRow, OpRow
from tfindex.making.link.cpp.atlas.places import AtlasLocator
from tfindex.making.link.cpp.atlas.tables import (
    LITE_FOLDER,
    LITE_NAMESPACE,
    OPS_FOLDER,
    Atlas,
    AtlasRewrite,
    rewrites_folder,
)
from tfindex.making.link.cpp.ops import category_of


class AtlasOps:
    def __init__(self, atlas: Atlas, places: AtlasLocator) -> None:
        self.atlas = atlas
        self.places = places
        self._ops = {entry.name: entry for entry in atlas.ops}

    def placed(self, row: OpRow) -> OpRow:
        entry = self._ops.get(row.name)
        if entry is None or row.path or self.places.has_short_path(entry.file, OPS_FOLDER):
            return row
        path = self.places.file(entry.file, OPS_FOLDER)
        function = self.places.symbol(entry.shape_function, "function", OPS_FOLDER)
        return row._replace(
            path=path,
            category=category_of(path) or row.category,
            shape_function=entry.shape_function.partition("@")[0] or None,
            shape_function_id=function.id if function else None,
            flex=bool(entry.flex),
            provenance=ATLAS,
        )

    def rewrite_rows(
        self, ops: set[str], with_kernels: set[str], tried: dict[str, OpRewriteRow]
    ) -> Iterator[OpRewriteRow]:
        """What this installation was seen to do outweighs the atlas."""
        unexplained = {op: row for op, row in tried.items() if row.becomes != op}
        for entry, row in self._rules(ops):
            if entry.is_fusion and entry.becomes in ops:
                yield row._replace(neighbours=" ".join(op for op in entry.neighbours.split() if op in ops))
            elif entry.rewriter != "lite" and not entry.is_fusion:
                run = tried.get(entry.op)
                twin = run.becomes if run and run.becomes != entry.op else entry.becomes
                if twin in with_kernels:
                    unexplained.pop(entry.op, None)
                    yield row._replace(becomes=twin, seen_with=run.seen_with if run else None)
        yield from unexplained.values()

    def lite_rewrite_rows(self, ops: set[str], builtins: set[str]) -> Iterator[OpRewriteRow]:
        """A rule cannot be this release's if it makes a builtin that came later."""
        newer = {entry.name for entry in self.atlas.lite_ops} - builtins if builtins else set()
        for entry, row in self._rules(ops):
            if entry.rewriter == "lite" and newer.isdisjoint(made := entry.becomes.split()):
                yield from [row._replace(becomes=name) for name in made] or [row]

    def _rules(self, ops: set[str]) -> Iterator[tuple[AtlasRewrite, OpRewriteRow]]:
        for number, entry in enumerate(self.atlas.rewrites):
            if entry.op in ops:
                row = OpRewriteRow(
                    op=entry.op,
                    becomes=entry.becomes or None,
                    rewriter=entry.rewriter,
                    condition=entry.condition or None,
                    path=self.places.file(entry.file, rewrites_folder(entry.rewriter)) if entry.file else None,
                    line=None,
                    needs_onednn=bool(entry.needs_onednn),
                    provenance=ATLAS,
                    rule=number,
                )
                yield entry, row

    def lite_op_rows(self, read: list[LiteOpRow]) -> list[LiteOpRow]:
        """Versions change with most releases, so those of the atlas hold only for its own."""
        rows = {row.name: row for row in read}
        is_own_release = self.places.is_own_release
        for entry in self.atlas.lite_ops:
            if entry.name not in rows and (entry.builtin or not is_own_release):
                continue
            row = rows.get(entry.name) or LiteOpRow(name=entry.name, code=None, builtin=False)
            rows[entry.name] = row._replace(
                min_version=int(entry.min_version) if is_own_release else None,
                max_version=int(entry.max_version) if is_own_release else None,
                path=self.places.file(entry.file, LITE_FOLDER),
                registration_id=self._lite_function(entry.registration),
                prepare_id=self._lite_function(entry.prepare),
                eval_id=self._lite_function(entry.eval),
                provenance=ATLAS,
            )
        return [rows[name] for name in sorted(rows)]

    def _lite_function(self, written: str) -> int | None:
        function = self.places.symbol(written, "function", LITE_FOLDER, LITE_NAMESPACE)
        return function.id if function else None

    def lite_type_rows(self, lite_ops: set[str]) -> Iterator[LiteTypeRow]:
        for entry in self.atlas.lite_ops:
            if entry.name in lite_ops:
                yield from (LiteTypeRow(entry.name, dtype, provenance=ATLAS) for dtype in entry.dtypes.split())
