"""The `family` operation lists a session's parents, forks, subagents and workflow runs."""

from itertools import groupby
from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Block, Document, Section, item, line
from pi_lsp.family.tree import Family, Member
from pi_lsp.features.relatives.view import Relative, relative_item, relative_of
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option, SessionName
from pi_lsp.session import EntryRef


class FamilyParams(NamedTuple):
    """The parameters of `family`."""

    session: SessionName
    recursive: Annotated[bool, Option("the whole tree, nested", cli="--recursive", tool="recursive")] = False


class NearFamily(NamedTuple):
    """The result of `family`. `subject` is the session that was asked about."""

    subject: Relative
    parents: list[Relative]
    forks: list[Relative]
    subagents: list[tuple[Relative, str]]
    """Each subagent comes with the id of the session that launched it."""
    runs: list[Relative]
    missing: list[str]

    def document(self) -> Document:
        subagents: list[Block] = []
        for launcher, group in groupby(self.subagents, key=lambda pair: pair[1]):
            if launcher != self.subject.id:
                subagents.append(line(f"Of {launcher}:"))
            subagents += [relative_item(subagent) for subagent, _ in group]
        sections = [
            Section("Parents", list(map(relative_item, self.parents))),
            Section("Forks", list(map(relative_item, self.forks))),
            Section("Subagents", subagents),
            Section("Runs", list(map(relative_item, self.runs))),
        ]
        blocks: list[Block] = [section for section in sections if section.blocks]
        if not blocks and not self.missing:
            blocks = [line("It has no parent, fork, subagent or workflow run.")]
        return _family_document(self.subject, [relative_item(self.subject), *blocks], self.missing)

    def data(self) -> Json:
        return {
            "session": self.subject.id,
            "parents": list(map(_relative_data, self.parents)),
            "forks": list(map(_relative_data, self.forks)),
            "subagents": [_relative_data(subagent) | {"of": launcher} for subagent, launcher in self.subagents],
            "runs": list(map(_relative_data, self.runs)),
            "missing": self.missing,
        }


class WholeTree(NamedTuple):
    """The result of `family --recursive`."""

    subject: Relative
    members: list[Relative]
    missing: list[str]

    def document(self) -> Document:
        items: list[Block] = [relative_item(member, self.subject) for member in self.members]
        return _family_document(self.subject, items, self.missing)

    def data(self) -> Json:
        tree = [_relative_data(member) | {"depth": member.depth} for member in self.members]
        return {"session": self.subject.id, "tree": tree, "missing": self.missing}


def run(caller: Caller, params: FamilyParams) -> NearFamily | WholeTree:
    return whole_tree(caller, params.session) if params.recursive else _near_family(caller, params.session)


def whole_tree(caller: Caller, name: str) -> WholeTree:
    family, subject = _family_of(caller, name)
    members = [relative_of(family, member, depth) for depth, member in family.whole_tree(subject)]
    return WholeTree(relative_of(family, subject), members, list(family.missing))


def _near_family(caller: Caller, name: str) -> NearFamily:
    family, subject = _family_of(caller, name)
    parents = family.ancestors(subject)
    forks = family.child_sessions(subject)
    # For a subagent, list only the subagents that it launched, and not the others that its parents launched.
    launchers = [subject] if subject.subagent else [subject, *parents, *forks]
    listed = {member.key for member in (subject, *parents, *forks)}
    subagents = []
    for launcher in launchers:
        for _, member in family.descend(launcher, forks=False):
            if member.run is None and member.key not in listed:
                listed.add(member.key)
                subagents.append((relative_of(family, member), launcher.id))
    return NearFamily(
        runs=[relative_of(family, member) for member in family.runs(subject)],
        subject=relative_of(family, subject),
        parents=[relative_of(family, member) for member in parents],
        forks=[relative_of(family, member) for member in forks],
        subagents=subagents,
        missing=list(family.missing),
    )


def _family_of(caller: Caller, name: str) -> tuple[Family, Member]:
    family = Family(caller.store, caller.store.listing())
    subject = family.named(name)
    caller.warnings += family.listing.warnings()
    return family, subject


def _family_document(subject: Relative, blocks: list[Block], missing: list[str]) -> Document:
    if missing:
        blocks.append(Section("Missing", list(map(item, missing))))
    return Document(blocks, f"Family of {subject.id}", EntryRef(subject.path) if subject.path else None, "Family")


def _relative_data(relative: Relative) -> Json:
    data: Json = {"relation": relative.relation, "id": relative.id}
    if relative.relation == "run":
        return data | {"name": relative.name, "status": relative.status, "reason": relative.reason}
    data |= {"path": relative.path or None, "name": relative.name, "fileGone": relative.file_is_gone}
    if facts := relative.subagent:
        data |= {"recordId": facts.record_id or None, "agent": facts.agent, "task": facts.task}
        data |= {"status": relative.status, "error": relative.reason or None, "engine": facts.engine or "pi"}
        data["result"] = relative.answer or None
    return data


OPERATION = Operation(FamilyParams, run)
