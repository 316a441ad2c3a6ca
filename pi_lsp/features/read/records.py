"""Lists a session's numbered records and their types, filtered as pi-snap 0.5 does."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from pi_lsp.base.values import Json, encode, iso_time
from pi_lsp.document import words
from pi_lsp.document.blocks import Code, Document, Item, item, line
from pi_lsp.errors import NotFoundError, PiLspError, UsageError
from pi_lsp.formats.pi.numbered_records import NumberedRecord, fields_of, numbered_records
from pi_lsp.formats.pi.record_rows import PREFETCH, RecordRow, RecordTimes, is_emptied, rows_of, times_of
from pi_lsp.formats.pi.record_tags import TagFilter, parse_selectors, tag_paths
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.session import Entry, Session
from pi_lsp.session.address import find_start
from pi_lsp.session.prefetch import in_execution_order

_NUMBER = re.compile(r"[1-9][0-9]{0,8}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_MIN_NUMBER_COLUMNS = 4


class RecordView(NamedTuple):
    """A view is a bundle of defaults for `--only`, `--exclude` and `--max-chars`."""

    purpose: str = ""
    only: str = ""
    exclude: str = ""
    max_chars: int = 300
    hides_empty_messages: bool = False


VIEWS = {
    "story": RecordView(
        "What the user and the assistant said, in full. It hides thinking, calls, results, images and empty messages.",
        only="role:user,role:assistant",
        exclude=f"type:thinking,type:toolCall,role:toolResult,type:image,customType:{PREFETCH}",
        max_chars=0,
        hides_empty_messages=True,
    ),
    "trace": RecordView(
        "The dialogue, the calls, and pi-discovery's advice and warnings. It hides thinking, results and images.",
        only=f"role:user,role:assistant,type:toolCall,customType:{PREFETCH},customType:capability-trajectory-warning",
        exclude="type:thinking,role:toolResult,type:image",
    ),
}


class RecordRange(NamedTuple):
    """The options that decide which records are looked at. A range includes its start, and not its end."""

    all_branches: bool = False
    since: str | None = None
    before: str | None = None
    since_time: float | None = None
    before_time: float | None = None
    leaf: Entry | None = None


class RecordFilter(NamedTuple):
    """The options that decide what is shown of those records."""

    tags: TagFilter
    max_chars: int
    hides_empty_messages: bool


def record_filter(view_name: str | None, only: str | None, exclude: str | None, max_chars: int | None) -> RecordFilter:
    """`only` and `max_chars` replace the view's, and `exclude` adds to it."""
    view = VIEWS[view_name] if view_name else RecordView()
    kept = parse_selectors(view.only) if view.only else frozenset()
    dropped = parse_selectors(view.exclude) if view.exclude else frozenset()
    if only is not None:
        kept = parse_selectors(only)
    if exclude is not None:
        dropped |= parse_selectors(exclude)
    limit = view.max_chars if max_chars is None else max_chars
    return RecordFilter(TagFilter(kept, dropped), limit, view.hides_empty_messages)


def parse_time(text: str | None, flag: str) -> float | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo:
            return moment.timestamp()
    except ValueError:
        pass
    advice = "Write it as in 2026-10-13T08:00:00+08:00 or 2026-10-13T00:00Z."
    raise UsageError(f"{flag} needs an ISO 8601 time with its zone, and '{text}' is not one.", advice)


class Records:
    """The numbered records of one session. The file is scanned for them only when a number is needed."""

    def __init__(self, session: Session) -> None:
        self.session = session

    @cached_property
    def all(self) -> list[NumberedRecord]:
        return numbered_records(self.session)

    @cached_property
    def _by_entry(self) -> dict[Entry, NumberedRecord]:
        return {record.entry: record for record in self.all if record.entry}

    @cached_property
    def begun(self) -> float | None:
        """Return the header's time. A fork's is later than its first entry's."""
        headers = (times_of(fields_of(self.session, record)).first for record in self.all if record.is_header)
        return next(headers, None) or self.session.head.created

    def with_number(self, name: str) -> NumberedRecord | None:
        """Return None if the name is an id or a turn. Digits are an id if they are a whole one, or number no record."""
        if not _NUMBER.fullmatch(name) or self.session.get(name):
            return None
        if int(name) <= len(self.all):
            return self.all[int(name) - 1]
        if any(entry.id.startswith(name) for entry in self.session.entries):
            return None
        raise NotFoundError(
            f"Session {self.session.id} has no record {name}, and no id starts that way.",
            f"Give a number from 1 to {len(self.all)}, or an entry's id.",
        )

    def address(self, name: str) -> str:
        """Turn a record's number or `id:ID` into a name that `find_entry` takes."""
        record = self.with_number(name)
        if record is None:
            return name.removeprefix("id:") or name
        if record.entry is None:
            what = "the session's header" if record.is_header else "outside the conversation"
            raise PiLspError(f"Record {name} is {what}.", "Choose a record of the conversation.")
        return self.session.ref(record.entry).address

    def start_of_range(self, name: str | None) -> str | None:
        """The dialogue does not show the header, so a range that starts or ends there does so at the first entry."""
        record = self.with_number(name or "")
        if record and record.is_header and (branch := self.session.path_to(self.session.leaf)):
            return self.session.ref(branch[0]).address
        return name and self.address(name)

    def in_range(self, caller: Caller, window: RecordRange) -> list[NumberedRecord]:
        records = self.all if window.all_branches else self._in_order(self._between(window))
        if window.since_time is None and window.before_time is None:
            return records
        start = float("-inf") if window.since_time is None else window.since_time
        end = float("inf") if window.before_time is None else window.before_time
        times = [times_of(fields_of(self.session, record)) for record in records]
        if unknown := sum(not one.is_complete for one in times):
            caller.warnings.append(f"An unknown time matches no period, and {words.count(unknown, 'record')} had one.")
        return [
            one for one, when in zip(records, times, strict=True) if any(start <= time < end for time in when.known)
        ]

    def _between(self, window: RecordRange) -> list[NumberedRecord]:
        entries = self.session.path_to(window.leaf or self.session.leaf)
        branch = [*(record for record in self.all if record.is_header), *map(self._by_entry.__getitem__, entries)]
        start = 0 if window.since is None else self._position(branch, window.since)
        end = len(branch) if window.before is None else self._position(branch, window.before)
        if start > end:
            raise PiLspError(
                f"The range is reversed: {window.since} comes after {window.before}.", "Swap its two ends."
            )
        return branch[start:end]

    def _position(self, branch: list[NumberedRecord], name: str) -> int:
        record = self.with_number(name) or self._by_entry[find_start(self.session, self.address(name))]
        if record not in branch:
            advice = "Choose a record of this branch, or show every branch with --all and no range."
            raise PiLspError(f"Record {record.number} is not on the branch that is shown.", advice)
        return branch.index(record)

    def _in_order(self, records: list[NumberedRecord]) -> list[NumberedRecord]:
        def shown_time(entry: Entry) -> float | None:
            return max(times_of(fields_of(self.session, self._by_entry[entry])).known, default=None)

        entries = in_execution_order(self.session, [record.entry for record in records if record.entry], shown_time)
        return [*(record for record in records if record.is_header), *map(self._by_entry.__getitem__, entries)]


class _ListedRecord(NamedTuple):
    record: NumberedRecord
    rows: list[RecordRow]
    times: RecordTimes


class RecordList(NamedTuple):
    """The numbered rows that `show` prints with a view, a filter, a length or a period."""

    records: Records
    listed: list[_ListedRecord]
    marks_branches: bool

    def document(self) -> Document:
        title = words.joined(f"session {self.records.session.id}", words.local_time(self.records.begun, "%Y-%m-%d %z"))
        return Document([line(title), *(list(self._items()) or [item("No record is left by these flags.")])])

    def _items(self) -> Iterator[Item]:
        first_day = words.local_time(self.records.begun, "%Y-%m-%d ")
        columns = max(_MIN_NUMBER_COLUMNS, len(str(len(self.records.all))))
        for record, rows, times in self.listed:
            mark = (" " if self._is_active(record) else "~") if self.marks_branches else ""
            for tags, text, time in rows:
                when = words.local_time(time, "%Y-%m-%d %H:%M:%S").removeprefix(first_day) or "--:--:--"
                unknown = " [some times unknown]" if time is not None and not times.is_complete else ""
                conflict = " [times conflict]" if times.conflicts else ""
                yield item(f"{mark}[{record.number:>{columns}}] {when} [{tags}] {text}{unknown}{conflict}")

    def _is_active(self, record: NumberedRecord) -> bool:
        return self.records.session.is_active(record.entry) if record.entry else record.is_header

    def data(self) -> Json:
        session = self.records.session
        rows = [
            {"number": record.number, "turn": None, "entry": None}
            | (entry_fields(session, record.entry) if record.entry else {})
            | {"active": self._is_active(record), "time": time and iso_time(time), "tags": tags, "text": text}
            for record, rows, _ in self.listed
            for tags, text, time in rows
        ]
        return session_fields(session) | {"rows": rows}


def list_records(
    caller: Caller, records: Records, window: RecordRange, shown: RecordFilter, tail: int | None
) -> RecordList:
    listed = []
    for record in reversed(records.in_range(caller, window)):  # so that a tail reads no more than it shows
        fields = fields_of(records.session, record)
        try:
            left = shown.tags.applied_to(fields)
            if left is None or (shown.hides_empty_messages and is_emptied(left)):
                continue
            times = times_of(fields)
            rows = [_fitted(row, shown.max_chars) for row in rows_of(left, times.first)]
        except RecursionError:
            caller.warnings.append(f"Record {record.number} is left out: it is nested too deeply to filter.")
            continue
        listed.append(_ListedRecord(record, rows, times))
        if len(listed) == tail:
            break
    return RecordList(records, listed[::-1], window.all_branches)


def _fitted(row: RecordRow, max_chars: int) -> RecordRow:
    text = _one_line(row.text)
    if max_chars and len(text) > max_chars:
        text = f"{text[:max_chars]} …(+{len(text) - max_chars}c)"
    return row._replace(tags=_one_line(row.tags), text=text)


def _one_line(text: str) -> str:
    """These rows show a log as it is stored, so a control character is spelled out and not removed."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", " ".join(text.split()))


class TypeList(NamedTuple):
    """The result of `--list-types`: each tag that occurs, with the path at which it does."""

    session: Session
    found: list[tuple[str, str]]
    record_count: int

    def document(self) -> Document:
        counts = f"{words.count(len(self.found), 'type')} in {words.count(self.record_count, 'record')}"
        columns = max((len(path) for path, _ in self.found), default=0)
        rows = (item(f"{path:<{columns}}  {tag}") for path, tag in self.found)
        return Document([line(f"{counts}. The second column is for --only and --exclude."), *rows])

    def data(self) -> Json:
        return session_fields(self.session) | {"types": [{"path": path, "selector": tag} for path, tag in self.found]}


def list_types(caller: Caller, records: Records, window: RecordRange) -> TypeList:
    looked_at = records.in_range(caller, window)
    found = {pair for record in looked_at for pair in tag_paths(fields_of(records.session, record))}
    return TypeList(records.session, sorted(found), len(looked_at))


class ViewList:
    """The result of `--list-views`."""

    def document(self) -> Document:
        items = []
        for name, view in VIEWS.items():
            items.append(item(f"{name}  {view.purpose}"))
            items.append(item(f"--only {view.only} --exclude {view.exclude} --max-chars {view.max_chars}", depth=1))
        return Document(items)

    def data(self) -> Json:
        views = [
            {"name": name, "only": view.only.split(","), "exclude": view.exclude.split(","), "maxChars": view.max_chars}
            for name, view in VIEWS.items()
        ]
        return {"views": views}


class PlainRecord(NamedTuple):
    """A record that is no entry, such as the header."""

    fields: Json

    def document(self) -> Document:
        return Document([Code(encode(self.fields, 2), "json")])

    def data(self) -> Json:
        return self.fields
