"""What is known of a file once it has been read. It is all plain data, so that it can be cached."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from th_compat._old.conditions import Call, Kind

# Where a line stands. These are bits.
GUARDED = 1  # the author has allowed for another version here
IN_BRANCH = 2
IN_FUNCTION = 4
IN_MAIN = 8  # under `if __name__ == "__main__"`
UNUSED = 16  # in a function that its own file never names

# A name that starts so is a member of an object, and not a path through modules.
MEMBERS = (
    "*.", "torch.Tensor.", "torch.nn.Module.", "numpy.ndarray.", "builtins.str.", "builtins.dict.",
    "builtins.open.",
)  # fmt: skip

Arguments = tuple[tuple[int, ...], dict[str, int], tuple[int, ...], bool]  # a Call, in numbers


class Use(NamedTuple):
    """A name in the source, with its imports resolved.

    A member of a tensor starts with `torch.Tensor.`, and one of an unknown object with `*.`.
    A name that is assigned to ends in `=`, and the program's own functions start with a dot.
    """

    line: int
    name: str
    place: int
    arguments: Arguments | None  # if it is called

    def keywords(self) -> list[str]:
        return list(self.arguments[1]) if self.arguments else []

    def shown(self) -> str:
        return self.name.removeprefix("builtins.").removeprefix("*").removesuffix("=")

    def call(self) -> Call:
        given, named, in_tuples, is_complete = self.arguments or ((), {}, (), False)
        keywords = {name: Kind(each) for name, each in named.items()}
        return Call((*map(Kind, given),), keywords, (*map(Kind, in_tuples),), is_complete)


class Summary(NamedTuple):
    clues: dict[str, tuple[int, str]]  # for each kind, the first line and what stands there
    imports: list[tuple[int, int, str, int]]  # the line, the leading dots, the name, the place
    futures: list[str]  # what it imports from __future__
    folders: list[str]  # strings that may name a folder that it puts on sys.path
    rows: list[tuple[int, str, int, Arguments | None]]

    def uses(self) -> Iterator[Use]:
        return map(Use._make, self.rows)

    def python(self, program: int) -> int:
        """The major version of this file, in a program whose other files have that version."""
        return 2 if "python2" in self.clues else 3 if "python3" in self.clues else program
