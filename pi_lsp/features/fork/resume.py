"""Build the command that resumes a session in the agent that wrote it."""

import os
from typing import NamedTuple

from pi_lsp.base.paths import is_inside_folder, is_same_file
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.quoting import command_line
from pi_lsp.document.words import gist, one_line
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_head
from pi_lsp.formats.agents import PI, Agent, agent_named
from pi_lsp.formats.opening import open_log
from pi_lsp.formats.pi.refusals import refusals
from pi_lsp.store import Card, Store
from pi_lsp.store.roots import folder_pi_writes_to
from pi_lsp.store.walk import stamp_of

_PLAIN_ID = lazy_regex(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
"""Ids come from untrusted files. One that matches cannot be a flag, and means the same to every shell."""
_FORK_INSTEAD = "Fork it, to go on in Pi."


class ResumeCommand(NamedTuple):
    """A command to resume a session. `folder` is empty if it is not on this machine. `caveat` says why it may fail."""

    command: str
    folder: str
    agent: Agent = PI
    caveat: str = ""

    @property
    def advice(self) -> str:
        """Return the instruction for the user. It names the folder unless the agent is Pi, which works from any."""
        where = f" in {one_line(self.folder)}" if self.folder and self.agent != PI else ""
        return f"{self.caveat} Resume it{where} with: {self.command}".lstrip()


def how_to_resume(path: str, cwd: str) -> ResumeCommand:
    folder = cwd if os.path.isdir(cwd) else ""
    flag = "--session" if folder else "--fork"  # `--session` needs the folder to exist.
    return ResumeCommand(command_line(["pi", flag, path]), folder)


def terminal_resume_command(store: Store, card: Card) -> ResumeCommand:
    """Return a command to type into a terminal. Refuse control characters, which no quoting makes safe there."""
    source = open_log(card.path)
    head = read_head(source, card.path)
    if head and not head.format.needs_conversion and (refusal := next(refusals(source, head, card.path), "")):
        raise PiLspError(refusal, "Choose Fork, on its last turn.")
    if card.agent != PI.name:
        return _other_agent_command(store, card)
    if not card.path.isprintable():
        raise PiLspError(f"The name of {one_line(card.path)} has a character that cannot be typed.", "Rename the file.")
    resume = how_to_resume(card.path, card.cwd)
    if resume.folder or not card.cwd:
        return resume
    gone = f"The session's folder, {one_line(card.cwd)}, is not on this machine"
    return resume._replace(caveat=f"{gone}, so Pi works on the files of the folder in which it starts.")


def has_lost_its_worktree(store: Store, card: Card) -> bool:
    """Return True if the session is a fork with a worktree, or a fork of one, and that worktree is gone."""
    if card.agent != PI.name or os.path.isdir(card.cwd):
        return False
    forks: list[Card] = []
    ancestor: Card | None = card
    while ancestor and ancestor.parent_session and ancestor.cwd == card.cwd and ancestor not in forks:
        forks.append(ancestor)
        ancestor = store.card(ancestor.parent_session)
    sessions = (store.sessions.load(fork.path) for fork in forks)
    return any(session.worktree_moves(session.entries) for session in sessions)


def lost_worktree_warning(card: Card) -> str:
    return (
        f"The worktree of this retry, {one_line(card.cwd)}, is gone. "
        "Without a new one, Pi works on the files of your own checkout."
    )


def _other_agent_command(store: Store, card: Card) -> ResumeCommand:
    agent = agent_named(card.agent)
    if not agent.resume_command:
        raise PiLspError(f"No command is known that resumes a session of {agent.title}.", _FORK_INSTEAD)
    if card.is_subagent:
        cause = f"This is a subagent's log. {agent.title} resumes its parent, the session that started it."
        parent = store.card(card.parent_session) or store.listing().parent(card)
        which = f"its parent, {gist(parent.id, 60)}," if parent else "that session,"
        raise PiLspError(cause, f"Resume {which} or fork this log to go on in Pi.")
    if not _PLAIN_ID.fullmatch(card.id):
        raise PiLspError(f"The session's id, '{gist(card.id, 60)}', is not safe to put in a command.", _FORK_INSTEAD)
    folder = card.cwd if os.path.isdir(card.cwd) else ""
    return ResumeCommand(command_line([*agent.resume_command, card.id]), folder, agent, _caveat(agent, card, folder))


def _caveat(agent: Agent, card: Card, folder: str) -> str:
    real_path = os.path.realpath(card.path)
    if not any(is_inside_folder(real_path, os.path.realpath(root)) for root in agent.folders()):
        return f"{agent.title} looks for the session in {agent.folders()[0]}, and this file is not there."
    if not folder:
        return f"The session's folder, {one_line(card.cwd)}, is not on this machine, so {agent.title} may not find it."
    return ""


def pi_continues(path: str, cwd: str) -> bool:
    """Return True if `pi -c` in `cwd` would pick this file, as the newest of Pi's sessions for that folder."""
    folder = os.path.dirname(path)
    own_stamp = stamp_of(path)
    if not own_stamp or not path.endswith(".jsonl") or not os.path.isdir(cwd):
        return False
    if not is_same_file(folder, folder_pi_writes_to(cwd)):
        return False
    names = (name for name in os.listdir(folder) if name.endswith(".jsonl") and name != os.path.basename(path))
    others = filter(None, (stamp_of(os.path.join(folder, name)) for name in names))
    return all(stamp[0] < own_stamp[0] for stamp in others)
