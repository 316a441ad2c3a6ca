"""Subagents, pieced together from all that records them. No single carrier is always there."""

import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass

from pi_lsp.core.entry import Kind
from pi_lsp.core.paths import file_name
from pi_lsp.core.values import Json, as_int, as_object, as_objects, as_text
from pi_lsp.errors import AmbiguousError, NotFoundError, PiLspError
from pi_lsp.family.copies import own_records
from pi_lsp.formats.decode import decode_record
from pi_lsp.formats.pi.head import id_in_file_name
from pi_lsp.formats.raw import payload
from pi_lsp.store.catalog import Card
from pi_lsp.store.files import read_bytes, read_json, read_json_lines
from pi_lsp.store.roots import SUBAGENT
from pi_lsp.store.store import NESTED_NAME, Shelf, Store

NO_END = "no end recorded"

_LAUNCHER = "launcher"  # our own addition to a carrier
_TEXT_FIELDS = {
    "launcher_id": (_LAUNCHER,),
    "agent": ("agent", "agentName"),
    "task": ("task",),
    "slug": ("slug",),
    "model": ("model",),
    "engine": ("engine",),
    "root_id": ("rootSessionId", "parentSessionId"),
    "parent_record": ("parentRecordId",),
    "run_id": ("parentRunId",),
    "recorded_path": ("sessionFile",),
    "error": ("error",),
    "result": ("result", "finalOutput"),
}
_VERDICTS = {"completed": "completed", "failed": "failed", "error": "failed", "cancelled": "cancelled"}
_LAST_REPLY = {"stop": "completed", "error": "failed", "aborted": "cancelled"}
_ENDED = ("closed", "idle", "finalized")


@dataclass(eq=False)
class Subagent:
    record_id: str = ""
    card: Card | None = None
    agent: str = ""
    task: str = ""
    slug: str = ""
    model: str = ""
    engine: str = ""
    root_id: str = ""
    parent_record: str = ""
    launcher_id: str = ""
    run_id: str = ""
    step: int | None = None
    recorded_path: str = ""
    error: str = ""
    result: str = ""
    verdict: str = ""
    ended: bool = False
    reopened: bool = False

    @property
    def session_id(self) -> str:
        if self.card:
            return self.card.id
        return "" if file_name(self.recorded_path) == NESTED_NAME else id_in_file_name(self.recorded_path)

    @property
    def key(self) -> str:
        return self.session_id or self.record_id or self.recorded_path

    @property
    def place(self) -> tuple[str, str, str]:
        """What decides where it hangs in the tree."""
        return self.key, self.parent_record, self.root_id or self.launcher_id

    @property
    def runs_pi(self) -> bool:
        return self.engine in ("", "pi")

    def absorb(self, carrier: Json) -> None:
        for field, keys in _TEXT_FIELDS.items():
            for key in keys:
                if value := as_text(carrier.get(key)):
                    setattr(self, field, value)
        if (step := as_int(carrier.get("stepIndex"))) is not None:
            self.step = step
        for key in ("status", "closedReason", "reason", "stopReason", "outcome"):  # the most telling last
            word = as_text(carrier.get(key))
            self.verdict = "interrupted" if word.startswith("interrupted") else _VERDICTS.get(word, self.verdict)
            self.ended |= word in _ENDED


class Subagents:
    def __init__(self, store: Store, shelf: Shelf) -> None:
        self._store, self._shelf = store, shelf
        self._by_record: dict[str, Subagent] = {}
        self._by_path: dict[str, Subagent] = {}
        self._launchers_read: set[str] = set()
        self._children: dict[str, list[Subagent]] | None = None
        self.all: list[Subagent] = []
        for root in shelf.roots:
            if root.kind == SUBAGENT:
                self._read_records(os.path.join(glob.escape(root.path), "*", "records"))
        for card in reversed(shelf.cards):
            if shelf.source_of(card) == SUBAGENT:
                self._read_child(shelf.completed(card))

    def of_session(self, card: Card) -> Subagent | None:
        return self._by_path.get(card.path)

    def named(self, name: str) -> Subagent | None:
        """By record id or its unique prefix, or by the id of a session whose file may be gone."""
        if name not in self._by_record and name.startswith("sa-") and not self._starting_with(name):
            for card in self._shelf.cards:  # it may be known to its launcher only
                self.read_launcher(card)
                if name in self._by_record:
                    break
        if name in self._by_record:
            return self._by_record[name]
        matches = self._starting_with(name) or [one for one in self.all if name in one.session_id]
        if len(matches) > 1:
            listed = "".join(f"\n  {one.record_id}  {one.agent}  {one.task[:60]}" for one in matches[:20])
            raise AmbiguousError(
                f"'{name}' is ambiguous: it matches {len(matches)} subagents.{listed}", "Use a full id."
            )
        return matches[0] if matches else None

    def file_of(self, name: str) -> str | None:
        subagent = self.named(name)
        if subagent is None:
            return None
        if subagent.card is None:
            why = (
                "its session file is gone" if subagent.runs_pi else f"its engine, {subagent.engine}, writes no session"
            )
            raise NotFoundError(f"Subagent {name} is known, but {why}.", "`result` shows what its launcher recorded.")
        return subagent.card.path

    def parent_of(self, subagent: Subagent) -> "Subagent | Card | None":
        if subagent.parent_record:
            return self._by_record.get(subagent.parent_record) or self._shelf.by_id.get(subagent.root_id)
        parent_id = subagent.root_id or subagent.launcher_id
        return self._shelf.by_id.get(parent_id) or next((s for s in self.all if s.session_id == parent_id != ""), None)

    def children_of(self, key: str) -> list[Subagent]:
        if self._children is None:
            self._children = {}
            for subagent in self.all:
                if parent := self.parent_of(subagent):
                    self._children.setdefault(parent.id if isinstance(parent, Card) else parent.key, []).append(
                        subagent
                    )
        return self._children.get(key, [])

    def read_launcher(self, card: Card) -> None:
        """Takes in what a session recorded about the subagents that it started."""
        if card.path in self._launchers_read:
            return
        self._launchers_read.add(card.path)
        records = own_records(self._shelf, card, b"subagent")
        carriers = [carrier for record in records for carrier in launch_carriers(record)]
        # A subagent that runs again has left the outcome of its earlier round behind.
        restarts = {_record_id(one): at for at, one in enumerate(carriers) if one.get("status") == "running"}
        for at, carrier in enumerate(carriers):
            if not _record_id(carrier) or at >= restarts.get(_record_id(carrier), 0):
                self.described_by(carrier | {_LAUNCHER: card.id})

    def described_by(self, carrier: Json) -> Subagent | None:
        record_id = _record_id(carrier)
        return self._merge(record_id, None, carrier) if record_id or as_text(carrier.get("sessionFile")) else None

    def status(self, subagent: Subagent) -> tuple[str, str]:
        """The status, and a failure's error. Claims only what is recorded."""
        if subagent.reopened:
            return NO_END, ""
        verdict = subagent.verdict or ("failed" if subagent.error else "")
        if verdict and (verdict != "failed" or subagent.error):
            return verdict, subagent.error if verdict != "completed" else ""
        if not verdict and not subagent.ended:
            return NO_END, ""
        last_verdict, error = self.last_reply(subagent.card) if subagent.card else ("", "")
        return verdict or last_verdict or "ended, outcome not recorded", error

    def last_reply(self, card: Card) -> tuple[str, str]:
        """The verdict and error of a session's last reply."""
        try:
            session = self._store.sessions.load(card.path)
        except PiLspError:
            return "", ""
        replies = (entry for entry in reversed(session.path_to(session.leaf)) if entry.kind is Kind.ASSISTANT)
        message = payload(session.record(reply)) if (reply := next(replies, None)) else {}
        return _LAST_REPLY.get(as_text(message.get("stopReason")), ""), as_text(message.get("errorMessage"))

    def _starting_with(self, prefix: str) -> list[Subagent]:
        return [subagent for record_id, subagent in self._by_record.items() if record_id.startswith(prefix)]

    def _merge(self, record_id: str, card: Card | None, carrier: Json) -> Subagent:
        known = self._by_record.get(record_id)
        runs_pi = carrier.get("engine") in (None, "pi") and (known is None or known.runs_pi)
        if card is None and runs_pi and (path := as_text(carrier.get("sessionFile"))):
            card = self._shelf.locate(path) or self._store.card(path)
        subagent = known or (self._by_path.get(card.path) if card else None)
        if subagent is None:
            self.all.append(subagent := Subagent())
        place = subagent.place
        if record_id:
            subagent.record_id = subagent.record_id or record_id
            self._by_record[record_id] = subagent
        if card:
            subagent.card = card
            self._by_path[card.path] = subagent
        subagent.absorb(carrier)
        if subagent.place != place:
            self._children = None
        return subagent

    def _read_records(self, pattern: str) -> None:
        for path in sorted(glob.glob(os.path.join(pattern, "*.json"))):
            manifest = read_json(path)
            self._merge(as_text(manifest.get("id")) or _stem(path), None, manifest)
        for path in sorted(glob.glob(os.path.join(pattern, "*.events"))):
            for event in read_json_lines(path) or ():
                subagent = self._merge(_stem(path), None, event)
                if event.get("type") in ("record-round-started", "record-reopened"):
                    subagent.reopened, subagent.verdict, subagent.error = True, "", ""
                elif event.get("type") in ("record-round-idle", "record-settled"):
                    subagent.reopened, subagent.ended = False, True

    def _read_child(self, card: Card) -> None:
        identity = read_json(f"{card.path}.record-binding") | (card.identity or {})
        subagent = self._merge(as_text(identity.get("recordId")) or as_text(identity.get("id")), card, identity)
        if host := self._shelf.by_path.get(self._shelf.host_of(card)) or self._shelf.locate(card.parent_session):
            subagent.launcher_id = host.id
        if (reason := read_bytes(f"{card.path}.finalized")) is not None:
            subagent.absorb({"status": "finalized"} | (decode_record(reason) or {"reason": _text(reason)}))
        if read_bytes(f"{card.path}.cancelled") is not None:
            subagent.absorb({"status": "cancelled"})
        subagent.absorb(read_json(f"{card.path}.state"))


def launch_carriers(record: Json) -> Iterator[Json]:
    """What one entry of a launching session says about subagents."""
    message = payload(record)
    details = as_object(message.get("details"))
    if message.get("customType") == "subagent-record":
        yield as_object(message.get("data"))
    elif message.get("customType") == "subagent-bg-notify":
        yield from as_objects(details.get("items")) or [details]
    elif message.get("toolName") == "subagent" or message.get("customType") == "subagent-notify":
        if details.get("action") == "start":
            yield details
        for result in as_objects(details.get("results")):
            code = as_int(result.get("exitCode"))
            yield result | ({} if code is None or code < 0 else {"outcome": "failed" if code else "completed"})


def _record_id(carrier: Json) -> str:
    return as_text(carrier.get("id")) or as_text(carrier.get("subagentId"))


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _text(raw: bytes) -> str:
    return raw.decode("utf-8", "replace").strip()
