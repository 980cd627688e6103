"""Gives each symbol a key that stays the same from build to build, as long as the symbol does."""

from hashlib import blake2b


class Keys:
    def __init__(self) -> None:
        self._seen = dict[str, int]()

    def of(self, path: str, qualified_name: str, distinction: str = "") -> str:
        """`distinction` tells overloads apart. What is still alike is numbered in the order of the file."""
        identity = f"{path}\0{qualified_name}\0{distinction}"
        number = self._seen[identity] = self._seen.get(identity, 0) + 1
        return blake2b(f"{identity}\0{number}".encode(errors="replace"), digest_size=7).hexdigest()
