"""Builds the command that resumes a session in the agent that wrote it, or in a fork if its folder is elsewhere."""

import os
from typing import NamedTuple

from pi_lsp.base.paths import is_inside_folder, is_same_file
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.quoting import command_line
from pi_lsp.document.words import gist, one_line
from pi_lsp.errors import PiLspError
from pi_lsp.family.copies import copy_in
from pi_lsp.family.names import card_of
from pi_lsp.features.fork.moving import is_elsewhere, move_here
from pi_lsp.features.fork.writing import write_fork
from pi_lsp.formats import pi, read_head
from pi_lsp.formats.agents import PI, Agent, agent_named
from pi_lsp.formats.opening import open_log
from pi_lsp.formats.pi.refusals import refusals
from pi_lsp.session import CONVERSATION
from pi_lsp.session.repair import RepairPlan
from pi_lsp.store import Card, Store
from pi_lsp.store.retried_prompts import waiting_prompt
from pi_lsp.store.roots import SUBAGENT, folder_pi_writes_to
from pi_lsp.store.walk import stamp_of

_PLAIN_ID = lazy_regex(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
"""Ids come from untrusted files. One that matches cannot be a flag, and means the same to every shell."""
PROMPT_EXTENSION = "retried_prompt.ts"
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


def pi_command(path: str, cwd: str, *, offers_a_prompt: bool) -> str:
    """Return the command that resumes the file, in place if its folder is here. A retry's prompt is not in it."""
    if is_elsewhere(cwd):
        return command_line(["pi", "--fork", path])
    extension = ["-e", os.path.join(os.path.dirname(pi.__file__), PROMPT_EXTENSION)] if offers_a_prompt else []
    return command_line(["pi", "--session", path, *extension])


def terminal_resume_command(store: Store, card: Card) -> ResumeCommand:
    """Return a command to type into a terminal. Refuse control characters, which no quoting makes safe there."""
    _refuse_what_pi_cannot_open(card)
    if card.agent != PI.name:
        return _other_agent_command(store, card)
    if not card.path.isprintable():
        raise PiLspError(f"The name of {one_line(card.path)} has a character that cannot be typed.", "Rename the file.")
    is_a_retry = bool(card.parent_session and waiting_prompt(store.sessions.load(card.path)))
    command = pi_command(card.path, card.cwd, offers_a_prompt=is_a_retry)
    return ResumeCommand(command, card.cwd if os.path.isdir(card.cwd) else "")


def needs_a_fork_here(card: Card) -> bool:
    return card.agent == PI.name and is_elsewhere(card.cwd)


def forks_here(store: Store, card: Card) -> list[Card]:
    """Return the forks that hold the whole of a session from elsewhere and have a folder here, the last used first."""
    session = store.sessions.load(card.path)
    end = next((entry for entry in session.backwards(session.leaf) if entry.kind in CONVERSATION), None)
    listing = store.listing()
    children = (child for child in listing.sessions if child.parent_session and os.path.isdir(child.cwd))
    forks = [one for one in children if is_same_file(one.parent_session, card.path)]
    forks = [one for one in forks if one.agent == PI.name and listing.source_of(one) != SUBAGENT]
    whole = [one for one in forks if end is None or copy_in(store.sessions.load(one.path), session, end)]
    return sorted(whole, key=lambda one: (one.last_active, one.stamp), reverse=True)


def fork_to_go_on_in(store: Store, card: Card, fallback_folder: str) -> Card:
    """Return the fork in which a session from elsewhere goes on. It is written only once, so it keeps the work."""
    _refuse_what_pi_cannot_open(card)
    session = store.sessions.load(card.path)
    move = move_here(store, session, fallback=fallback_folder)
    is_the_project = bool(move.to.earlier_tops)
    for fork in forks_here(store, card):
        if not is_the_project or is_same_file(fork.cwd, move.to.folder):
            return fork
    path, _ = write_fork(session, session.leaf, RepairPlan(session), move=move, prompt=waiting_prompt(session))
    store.opened.add(path)
    return card_of(store, store.listing(), path)


def has_lost_its_worktree(store: Store, card: Card) -> bool:
    """Return True if the session is a fork with a worktree, or a fork of one, and that worktree is gone."""
    forks: list[Card] = []
    ancestor: Card | None = card
    while ancestor and ancestor.parent_session and ancestor.cwd == card.cwd and ancestor not in forks:
        forks.append(ancestor)
        ancestor = store.card(ancestor.parent_session)
    sessions = (store.sessions.load(fork.path) for fork in forks)
    return any(move.is_a_worktree and move.folder == card.cwd for one in sessions for move in one.moves(one.entries))


def lost_worktree_warning(card: Card) -> str:
    return (
        f"The worktree of this retry, {one_line(card.cwd)}, is gone. "
        "Without a new one, Pi works on the files of your own checkout."
    )


def _refuse_what_pi_cannot_open(card: Card) -> None:
    source = open_log(card.path)
    head = read_head(source, card.path)
    if head and not head.format.needs_conversion and (refusal := next(refusals(source, head, card.path), "")):
        raise PiLspError(refusal, "Choose Fork, on its last turn.")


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
