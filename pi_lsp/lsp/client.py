"""Reduces the capabilities that a client declares at `initialize` to the flags that the server uses."""

from operator import attrgetter
from typing import Any, NamedTuple

from lsprotocol import types

from pi_lsp.base.values import as_object

_FIRST_SYMBOL_KINDS = frozenset(kind for kind in types.SymbolKind if kind <= types.SymbolKind.Array)
"""Every client supports these kinds. It has to declare any that the protocol added later."""


class Client(NamedTuple):
    """The features that the connected editor supports.

    Without `code_action_literals`, a code action can only be a command. With `own_prompts`, the client itself tells the
    user about forks and copies references. With `hosts_pages`, it shows views as HTML; only VS Code does.
    """

    encoding: str = "utf-16"
    markdown: bool = False
    nested_symbols: bool = False
    symbol_kinds: frozenset[int] = _FIRST_SYMBOL_KINDS
    code_action_literals: bool = False
    resolves_edits: bool = False
    applies_edits: bool = False
    resolves_tooltips: bool = False
    virtual_documents: bool = False
    registers_virtual_documents: bool = False
    progress: bool = False
    own_prompts: bool = False
    hosts_pages: bool = False


def client_of(params: types.InitializeParams, encoding: object) -> Client:
    def declared(path: str) -> Any:
        try:
            return attrgetter(path)(params.capabilities)
        except AttributeError:  # a section that was left out is None
            return None

    options = as_object(params.initialization_options)
    return Client(
        encoding=str(getattr(encoding, "value", encoding)),
        markdown=types.MarkupKind.Markdown in (declared("text_document.hover.content_format") or ()),
        nested_symbols=bool(declared("text_document.document_symbol.hierarchical_document_symbol_support")),
        symbol_kinds=_FIRST_SYMBOL_KINDS.union(declared("text_document.document_symbol.symbol_kind.value_set") or ()),
        code_action_literals=declared("text_document.code_action.code_action_literal_support") is not None,
        resolves_edits="edit" in (declared("text_document.code_action.resolve_support.properties") or ()),
        applies_edits=bool(declared("workspace.apply_edit")),
        resolves_tooltips="tooltip" in (declared("text_document.inlay_hint.resolve_support.properties") or ()),
        virtual_documents=declared("workspace.text_document_content") is not None,
        registers_virtual_documents=bool(declared("workspace.text_document_content.dynamic_registration")),
        progress=bool(declared("window.work_done_progress")),
        own_prompts=options.get("ownPrompts") is True,
        hosts_pages=options.get("pages") is True,
    )
