"""Defines the expected errors. Each says what is wrong and what to do next."""


class PiLspError(Exception):
    """The base class of expected errors, each of which has a cause and a next step for the user."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause}\n{self.next_step}"


class UsageError(PiLspError):
    """The request is malformed, regardless of what the sessions contain."""


class MissingParameterError(UsageError):
    """A required parameter is missing. Each front end rewords this with its own name for the parameter."""

    def __init__(self, parameter: str) -> None:
        super().__init__(f"`{parameter}` is missing.", "Add it.")
        self.parameter = parameter


class NotFoundError(PiLspError):
    """No session, turn or entry has that name."""


class AmbiguousError(PiLspError):
    """Several things match the name. The cause lists them, and quotes text from the paths in `quoted_logs`."""

    def __init__(self, cause: str, next_step: str, quoted_logs: tuple[str, ...] = ()) -> None:
        super().__init__(cause, next_step)
        self.quoted_logs = quoted_logs


class NoRepositoryError(PiLspError):
    """Git or the project's repository was not found. `candidate` is a repository that the user could name."""

    def __init__(self, cause: str, next_step: str, candidate: str = "") -> None:
        super().__init__(cause, next_step)
        self.candidate = candidate


class ForkRefusedError(PiLspError):
    """The fork would be damaged. It may be `waivable` or `repairable`, and `safe_entry` is a place to fork instead."""

    def __init__(self, cause: str, next_step: str, *, waivable: bool, repairable: bool, safe_entry: str | None) -> None:
        super().__init__(cause, next_step)
        self.waivable = waivable
        self.repairable = repairable
        self.safe_entry = safe_entry
