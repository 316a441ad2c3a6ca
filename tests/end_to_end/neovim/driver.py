"""A real, headless Neovim that is typed into. PI_LSP_NVIM names another one to test with."""

import json
import os
import subprocess
import threading
import time
from pathlib import Path

from tests.support import tools

_DRIVER = Path(__file__).with_name("neovim_driver.lua")
_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.03


def lua_string(text):
    return f"[==[{text}]==]"


class Neovim:
    def __init__(self, init_file, *arguments, cwd):
        program = os.environ.get("PI_LSP_NVIM") or tools.program("nvim")
        command = [program, "--headless", "-i", "NONE", "-u", init_file, "--cmd", f"luafile {_DRIVER}", *arguments]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", cwd=cwd
        )

    def run(self, lua):
        watchdog = threading.Timer(_PATIENCE_SECONDS, self._process.kill)
        watchdog.start()
        print(json.dumps(lua), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        watchdog.cancel()
        assert line, f"Neovim did not answer: {lua}"
        answer = json.loads(line)
        assert answer["ok"], answer["value"]
        return answer.get("value")

    def get(self, expression):
        return self.run(f"return {expression}")

    def wait(self, expression, holds=bool):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not holds(value := self.get(expression)):
            assert time.monotonic() < deadline, f"{expression} is {value!r}. Seen: {self.get('Seen')}"
            time.sleep(_POLL_SECONDS)
        return value

    def type(self, keys):
        self.run(f"vim.api.nvim_input({lua_string(keys)})")

    def command(self, line):
        self.run(f"vim.cmd({lua_string(line)})")

    def edit(self, path):
        """Returns once the server has the file."""
        self.command(f"edit {path}")
        self.wait("#vim.lsp.get_clients({ bufnr = 0 }) > 0")

    def go_to(self, text):
        assert self.get(f"vim.fn.search({lua_string(text)}, 'cw')"), text

    def shows(self, text):
        return self.wait("table.concat(vim.fn.getline(1, '$'), '\\n')", lambda shown: text in shown)

    def tells(self, text):
        messages = self.wait("Seen.messages", lambda messages: any(text in message for message in messages))
        return next(message for message in messages if text in message)

    def choose(self, text):
        rows = self.wait("Seen.picker")["rows"]
        numbers = [number for number, row in enumerate(rows, 1) if text in row]
        assert numbers, rows
        self.run(f"Choose({numbers[0]})")

    def answer(self, text):
        self.wait("Seen.question")
        self.run(f"Answer({lua_string(text)})")

    def act(self, title):
        self.type("gra")
        self.choose(title)

    def run_lens(self, title):
        lenses = "vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0)"
        self.wait(f"vim.inspect({lenses})", lambda shown: title in shown)
        self.run("vim.lsp.codelens.run()")
        self.choose(title)

    def menu(self, holds=bool):
        items = "vim.fn.pumvisible() == 1 and vim.fn.complete_info().items or {}"
        return self.wait(f"vim.tbl_map(function(item) return item.abbr end, {items})", holds)

    def close(self):
        """Fails if any code raised an error."""
        with self._process:
            try:
                error = self.get("vim.v.errmsg")
                self.type("<C-\\><C-n>:qall!<CR>")
                self._process.wait(_PATIENCE_SECONDS)
            finally:
                self._process.kill()
        assert not error, error
