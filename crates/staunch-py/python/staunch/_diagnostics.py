"""What is raised, and what is warned of."""

from typing import Literal, TypedDict


class Position(TypedDict):
    """A place in a file. Both count from 1, and columns count characters."""

    line: int
    col: int


class Label(TypedDict):
    """A stretch of source that a diagnostic speaks of. The primary one is the mistake itself."""

    file: str
    start: Position
    end: Position
    message: str
    primary: bool


class Diagnostic(TypedDict):
    """One message, as `staunch --message-format json` writes it."""

    code: str | None
    severity: Literal["error", "warning"]
    message: str
    notes: list[str]
    help: str | None
    labels: list[Label]


class Error(Exception):
    """Whatever the `staunch` command would fail with. `str` of it is what the command would print.

    Attributes:
        kind: "program" for a mistake in a file, a failure in its run or a limit; "usage" for a wrong argument or an
            unknown name; "io" for a file that cannot be read. The command exits with 1, 2 and 3 for these.
        diagnostics: At least one error. Those of a check come with its warnings.
        point: The point of the sweep that failed, counted from 0, if it is the error of one.
    """

    __module__ = "staunch"

    def __init__(
        self, text: str, kind: Literal["program", "usage", "io"], diagnostics: list[Diagnostic], point: int | None
    ) -> None:
        # Pickle calls the class with `args`.
        super().__init__(text, kind, diagnostics, point)
        self.kind = kind
        self.diagnostics = diagnostics
        self.point = point

    def __str__(self) -> str:
        return str(self.args[0])


class Warning(UserWarning):
    """Something in a file that is allowed, but may not be meant. `str` of it is what the command would print.

    Attributes:
        diagnostic: Its fields.
    """

    __module__ = "staunch"

    def __init__(self, text: str, diagnostic: Diagnostic) -> None:
        super().__init__(text, diagnostic)
        self.diagnostic = diagnostic

    def __str__(self) -> str:
        return str(self.args[0])
