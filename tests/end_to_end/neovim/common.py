"""The facts and moves that the tests of Neovim share."""

import json

SESSION_ID = "01a05c32-5e80-7064-9c80-317fa3b1799d"
LAST_ENTRY = "614ff3d7"
HINTS = "vim.tbl_map(function(one) return one.inlay_hint.label end, vim.lsp.inlay_hint.get({ bufnr = 0 }))"
IS_ON_LAST_LINE = "vim.fn.line('.') == vim.fn.line('$')"
PROTECTION = "{ vim.bo.readonly, vim.bo.modifiable, vim.bo.modeline, vim.bo.swapfile }"
PROTECTED = [True, False, False, False]


def reply(text, entry="later", parent=LAST_ENTRY):
    record = {"type": "message", "id": entry, "parentId": parent, "message": {"role": "assistant", "content": text}}
    return json.dumps(record, ensure_ascii=False).encode() + b"\n"


def add_to(path, data):
    with path.open("ab") as file:
        file.write(data)


def open_dialogue(nvim, words="cart"):
    nvim.command(f"PiLsp sessions {words}")
    nvim.choose("")
    nvim.shows("# Dialogue of")
