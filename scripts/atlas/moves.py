"""The releases whose wheel shows that a file of the atlas was not there, or was in another folder."""

from collections import defaultdict
from posixpath import basename, dirname

from tfindex.common.history.releases import TENSORFLOW, release_mask, releases_of, spans_of
from tfindex.making.link.cpp.atlas import tables

SPLIT_FOLDER = "tensorflow/core/kernels"  # Its subfolders were made of its own files.
MIN_CUDA_NAMES = 100
OLDEST_PYTHON = (3, 7)  # No release before the first that runs on it can be indexed.


def indexable_releases():
    return [one for one in releases_of(TENSORFLOW) if tuple(map(int, one.python.split("."))) >= OLDEST_PYTHON]


def paths_in(atlas):
    def named(folder, files, symbols):
        shorts = [*files, *tables.FILE_OF_A_NAME.findall("|".join(symbols))]
        return {tables.whole_path(short, folder) for short in shorts if short}

    paths = named(tables.MESSAGES_FOLDER, [file.path for file in atlas.checks], [])
    for rule in atlas.rewrites:
        paths |= named(tables.rewrites_folder(rule.rewriter), [rule.file], [])
    for op in atlas.ops:
        paths |= named(tables.OPS_FOLDER, [op.file], op)
    for kernel in atlas.kernels:
        paths |= named(kernel.folder, [kernel.file, kernel.cuda], kernel)
    for op in atlas.lite_ops:
        paths |= named(tables.LITE_FOLDER, [op.file], op)
    return paths


def moves_of(paths, own, surveys):
    """`own` is the survey of the atlas's release, and `surveys` has one for each release."""
    releases = defaultdict(int)
    for release, survey in surveys.items():
        witness = Witness(own, survey)
        for path in paths:
            if (there := witness.place_of(path)) != path:
                releases[path, there or ""] |= release.bit
    return [
        tables.AtlasMove(
            file=tables.short_path(path, tables.KERNELS_FOLDER),
            releases=spans_of(TENSORFLOW, bits),
            folder_there=there and tables.short_path(dirname(there), tables.KERNELS_FOLDER),
        )
        for (path, there), bits in sorted(releases.items())
    ]


class Witness:
    """A wheel can deny only a file that would have left a trace in it, as it did in the atlas's own release."""

    def __init__(self, own, survey):
        self.own, self.survey = own, survey
        self.own_folders, self.folders = ({dirname(path) for path in one.paths} for one in (own, survey))
        self.names_cuda = sum(name.endswith(".cu.cc") for name in survey.objects) > MIN_CUDA_NAMES
        self.strangers = defaultdict(list)
        for path in survey.paths - own.paths:
            self.strangers[basename(path)].append(path)

    def place_of(self, path):
        """None if it has none."""
        name, folder = basename(path), dirname(path)
        if path in self.survey.paths:
            return path
        related = [other for other in self.strangers[name] if _is_related(folder, dirname(other))]
        lacks_the_folder = folder in self.own_folders and folder not in self.folders
        if len(related) == 1 and (path in self.own.paths or lacks_the_folder):
            return related[0]
        if lacks_the_folder and dirname(folder) == SPLIT_FOLDER and name in self.survey.objects:
            return f"{SPLIT_FOLDER}/{name}"
        if name.endswith(".h"):
            is_denied = path in self.own.paths
        else:
            is_denied = name in self.own.objects and not self._has_object(name)
        return None if is_denied or lacks_the_folder else path

    def _has_object(self, name):
        """nvcc, which compiled CUDA until 2.12, left no names. There, any may be."""
        return name in self.survey.objects or (name.endswith(".cu.cc") and not self.names_cuda)


def _is_related(folder, other):
    """Files have moved into a subfolder of theirs, as the kernels of linalg did, or out of one."""
    return dirname(folder) == other or dirname(other) == folder


def main():
    """Prints how many of the shipped atlas's files each release has elsewhere, or not at all."""
    atlas = tables.read_atlas()
    of_ops = paths_in(atlas._replace(rewrites=[], lite_ops=[], checks={}))
    print(f"Of the {len(of_ops):,} files of ops and kernels:")
    moves = [move for move in atlas.moves if tables.whole_path(move.file, tables.KERNELS_FOLDER) in of_ops]
    for release in indexable_releases():
        there = [move.folder_there for move in moves if release.bit & release_mask(TENSORFLOW, move.releases)]
        moved = sum(map(bool, there))
        print(f"{release.version:<8} {moved:>4} in another folder {len(there) - moved:>4} absent")


if __name__ == "__main__":
    main()
