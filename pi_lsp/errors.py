"""Expected failures. Each says what is wrong and what to do next."""


class PiLspError(Exception):
    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause}\n{self.next_step}"


class UsageError(PiLspError):
    """The request is malformed, whatever the sessions hold."""


class MissingParameterError(UsageError):
    """Each front end words it anew, with its own name for the parameter."""

    def __init__(self, parameter: str) -> None:
        super().__init__(f"`{parameter}` is missing.", "Add it.")
        self.parameter = parameter


class NotFoundError(PiLspError):
    """No session, turn or entry has that name."""


class AmbiguousError(PiLspError):
    """Several things have that name; the cause lists them."""

    def __init__(self, cause: str, next_step: str, quoted_logs: tuple[str, ...] = ()) -> None:
        super().__init__(cause, next_step)
        self.quoted_logs = quoted_logs
        """The paths of those whose text the list shows."""


class MissingLibraryError(PiLspError):
    """This Python lacks a package that a kind of file needs. One remedy serves all such files."""


class NoRepositoryError(PiLspError):
    """Git is missing, or no repository of the session's project is at hand."""

    def __init__(self, cause: str, next_step: str, candidate: str = "") -> None:
        super().__init__(cause, next_step)
        self.candidate = candidate
        """One that the user could name."""


class ForkRefusedError(PiLspError):
    def __init__(self, cause: str, next_step: str, *, waivable: bool, safe_entry: str | None) -> None:
        super().__init__(cause, next_step)
        self.waivable = waivable
        self.safe_entry = safe_entry
