"""The rows by which `explain` knows which absent file can have made a message."""

from tfindex.common.fingerprints import letters_of
from tfindex.common.format import stem_of
from tfindex.common.kernels import ANY_OP
from tfindex.common.rows import AtlasCheckRow, AtlasFileRow, AtlasOpFileRow, AtlasPhraseRow
from tfindex.making.link.cpp.atlas.places import AtlasLocator
from tfindex.making.link.cpp.atlas.tables import MESSAGES_FOLDER, USUAL_ERROR, Atlas, files_of_ops, read_fingerprint
from tfindex.making.store.batches import Rows

MIN_DISTINCTIVE_LETTERS = 10  # A shorter phrase, such as "but got", leads to thousands of checks.


def message_rows(atlas: Atlas, places: AtlasLocator, ops: set[str]) -> list[Rows]:
    checks: list[AtlasCheckRow] = []
    phrases: list[AtlasPhraseRow] = []
    own = ((op, places.file(path, ""), stage) for op, path, stage in sorted(files_of_ops(atlas)) if op in ops)
    reaching = [AtlasOpFileRow(op, path, stage) for op, path, stage in own if path]
    for file, entries in atlas.checks.items():
        if (path := places.file(file.path, MESSAGES_FOLDER)) is None:
            continue
        stages = {"kernel": file.kernel, "shape": file.shape, "gpu": file.gpu, "xla": file.xla}
        reaching += [
            AtlasOpFileRow(op, path, stage)
            for stage, names in stages.items()
            for op in names.split()
            if op in ops or op == ANY_OP
        ]
        for entry in () if places.is_indexed(path) else entries:
            fingerprints = [read_fingerprint(written) for written in entry.fingerprints.split()]
            check = AtlasCheckRow(
                id=len(checks) + 1,
                path=path,
                error=entry.error or USUAL_ERROR,
                fingerprints=str(fingerprints),
                marks=int(entry.marks or 0),
            )
            checks.append(check)
            telling = {one for one in fingerprints if letters_of(one) >= MIN_DISTINCTIVE_LETTERS} or {max(fingerprints)}
            phrases += [AtlasPhraseRow(fingerprint, check.id) for fingerprint in sorted(telling)]
    return [checks, phrases, reaching]


def file_rows(places: AtlasLocator) -> list[AtlasFileRow]:
    """Returns a row for each file that the atlas has named and that is not indexed."""
    absent = sorted(path for path in places.files if not places.is_indexed(path))
    return [AtlasFileRow(path, stem_of(path)) for path in absent]
