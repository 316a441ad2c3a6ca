"""A session's relatives and workflow runs."""

from pi_lsp.actions.report import Report
from pi_lsp.core.values import Json
from pi_lsp.errors import NotFoundError
from pi_lsp.family.names import card_of
from pi_lsp.family.tree import Family, Member
from pi_lsp.store.store import Store
from pi_lsp.views.family import member_data, member_line, run_data, runs_page
from pi_lsp.views.page import Heading, Page, Target, item, line


def family(store: Store, name: str, *, recursive: bool = False) -> Report:
    listing = store.listing()
    relatives = Family(store, listing)
    subject = relatives.named(name)
    parents = relatives.ancestors(subject)
    title = Heading(f"Family of {subject.id}", 1, Target(subject.card.path) if subject.card else None)
    page, data = (_tree if recursive else _flat)(relatives, subject, parents)
    missing = list(relatives.missing)
    page += [Heading("Missing", 2), *map(item, missing)] if missing else []
    return Report([title, *page], {"session": subject.id, **data, "missing": missing}, listing.warnings())


def workflow(store: Store, name: str, run_id: str | None = None) -> Report:
    listing = store.listing()
    card = card_of(store, listing, name)
    runs = Family(store, listing).runs_of(card)
    chosen = [run for run in runs if run.id == run_id] or [run for run in runs if (run_id or "") in run.id]
    if run_id and not chosen:
        known = f"Its runs are: {', '.join(run.id for run in runs)}." if runs else "It started none; see its `family`."
        raise NotFoundError(f"Session {card.id} has no workflow run '{run_id}'.", known)
    page = runs_page(chosen) or [line("This session started no workflow run.")]
    title = Heading(f"Workflow runs of {card.id}", 1, Target(card.path))
    return Report([title, *page], {"session": card.id, "runs": list(map(run_data, chosen))})


def _flat(relatives: Family, subject: Member, parents: list[Member]) -> tuple[Page, Json]:
    forks = relatives.offshoots(subject)
    # A subagent's family is its launchers and what it launched, not all of its cousins.
    launchers = [subject] if subject.subagent else [subject, *parents, *forks]
    listed = {member.key for member in (subject, *parents, *forks)}
    subagents = []
    for launcher in launchers:
        for _, member in relatives.descend(launcher, forks=False):
            if member.run is None and member.key not in listed:
                listed.add(member.key)
                subagents.append(member_data(relatives, member) | {"of": launcher.id})
    data = {
        "parents": [member_data(relatives, member) for member in parents],
        "forks": [member_data(relatives, member) for member in forks],
        "subagents": subagents,
        "runs": [member_data(relatives, member) for member in relatives.runs(subject)],
    }
    page: Page = [member_line(member_data(relatives, subject))]
    for section, members in data.items():
        page += [Heading(section.capitalize(), 2)] if members else []
        owner = subject.id
        for one in members:
            if one.get("of", owner) != owner:
                owner = one["of"]
                page.append(line(f"Of {owner}:"))
            page.append(member_line(one))
    return page + [line("It has no parent, fork, subagent or workflow run.")] * (not any(data.values())), data


def _tree(relatives: Family, subject: Member, parents: list[Member]) -> tuple[Page, Json]:
    members = list(relatives.descend(parents[-1] if parents else subject))
    if all(member.key != subject.key for _, member in members):  # it lies below the depth limit
        members = list(relatives.descend(subject))
    nodes = [member_data(relatives, member) | {"depth": depth} for depth, member in members]
    return [member_line(node, node["depth"]) for node in nodes], {"tree": nodes}
