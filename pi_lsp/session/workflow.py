"""A workflow run: a script that gives its steps to subagents."""

from dataclasses import dataclass, field

from pi_lsp.session.delegation import NO_END


@dataclass
class WorkflowStep:
    index: int
    name: str = ""
    status: str = NO_END
    error: str = ""
    model: str = ""
    attempts: int | None = None
    duration_ms: float | None = None
    session_id: str = ""
    recorded_path: str = ""
    path: str = ""
    """Where its session is now; empty if that is gone."""


@dataclass
class Budget:
    used_tokens: float | None = None
    max_tokens: float | None = None
    used_cost: float | None = None
    max_cost: float | None = None
    calls: float | None = None
    max_time_ms: float | None = None


@dataclass
class WorkflowRun:
    id: str
    name: str = ""
    status: str = NO_END
    reason: str = ""
    budget: Budget = field(default_factory=Budget)
    steps: dict[int, WorkflowStep] = field(default_factory=dict)
    missing_file: str = ""
    """The state file, if it is gone: then the steps are unknown."""

    @property
    def steps_in_order(self) -> list[WorkflowStep]:
        return [self.steps[index] for index in sorted(self.steps)]
