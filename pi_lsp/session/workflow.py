"""Describes workflow runs."""

from dataclasses import dataclass, field

from pi_lsp.session.delegation import NO_END


@dataclass
class WorkflowStep:
    """One step of a workflow run. `path` is where its session is now, and is empty if that file is gone."""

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


@dataclass
class Budget:
    """What a workflow run has used, and its limits."""

    used_tokens: float | None = None
    max_tokens: float | None = None
    used_cost: float | None = None
    max_cost: float | None = None
    calls: float | None = None
    max_time_ms: float | None = None


@dataclass
class WorkflowRun:
    """One run of a script that hands its steps to subagents."""

    id: str
    name: str = ""
    status: str = NO_END
    reason: str = ""
    budget: Budget = field(default_factory=Budget)
    steps: dict[int, WorkflowStep] = field(default_factory=dict)
    missing_file: str = ""
    """This is the path of the state file if that is gone, in which case the steps are unknown."""

    @property
    def steps_in_order(self) -> list[WorkflowStep]:
        return [self.steps[index] for index in sorted(self.steps)]
