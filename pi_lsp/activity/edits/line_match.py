"""Matches an edit's text to the lines of a file. Neighbouring lines distinguish one `}` from another."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from pi_lsp.activity.edits.edits import copies_added, diff_of
from pi_lsp.base.byte_order_mark import without_mark
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.diffs import diff_rows
from pi_lsp.session.message import FileEdit

MAX_LINES = 20_000
"""At most this many lines of one file are blamed at once."""

_NO_LETTER = lazy_regex(r"[\W_]+")
_NEIGHBOURS = 6
_HUNK_BREAK = "\n"  # no line can equal this


def normalise_spaces(line: str) -> str:
    return " ".join(without_mark(line).split())


def letters(text: str) -> str:
    """Keep only letters and digits, which a formatter leaves unchanged."""
    return _NO_LETTER.sub("", text)


class FileText:
    """The lines of a file. An index counts all lines from 0; a row counts only those that are not blank."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        non_blank = [index for index, line in enumerate(lines) if line.strip()]
        self.rows = [normalise_spaces(lines[index]) for index in non_blank]
        self.row_of = {index: row for row, index in enumerate(non_blank)}
        self.rows_with: dict[str, list[int]] = {}
        for row, text in enumerate(self.rows):
            self.rows_with.setdefault(text, []).append(row)

    def text_of(self, index: int) -> str:
        return self.rows[self.row_of[index]]

    def is_repeated(self, index: int) -> bool:
        return len(self.rows_with[self.text_of(index)]) > 1


class EditText:
    """The lines that an edit added and removed. In its methods, `at` is a position in the text after the edit."""

    def __init__(self, edit: FileEdit) -> None:
        self._edit = edit
        self._after: list[str] = []
        self._before: list[str] = []
        self._net_copies: Counter[str] = Counter()
        self._best_fits: dict[tuple[FileText, int], int] = {}
        self._added_at: dict[str, list[int]] = {}
        for sign, text in self._signed_rows():
            if sign == "+":
                self._added_at.setdefault(text, []).append(len(self._after))
            if sign != "-":
                self._after.append(text)
            if sign != "+":
                self._before.append(text)
            if sign != " ":
                self._net_copies[text] += 1 if sign == "+" else -1

    def copies_added(self, line: str) -> int:
        """Count as `edits.copies_added` does, which is too slow to call for every line of a file."""
        if (text := normalise_spaces(line)) in self._net_copies:
            return self._net_copies[text]
        may_contain_it = text in self._replacing_lines or any(part in line for part in self._replacing_parts)
        return copies_added(self._edit, line) if may_contain_it else 0

    @cached_property
    def added(self) -> set[str]:
        return {text for text, copies in self._net_copies.items() if copies > 0}

    @cached_property
    def removed(self) -> set[str]:
        return {text for text, copies in self._net_copies.items() if copies < 0}

    def fit(self, file: FileText, index: int) -> int | None:
        """Count the letters in neighbours shared with the file. None means each added copy fits better elsewhere."""
        row = file.row_of[index]
        positions = self._added_at.get(file.rows[row], ())
        fits = ((at, self._fit(at, file, row)) for at in positions)
        return max((fit for at, fit in fits if fit == self._best_fit(at, file)), default=None if positions else 0)

    def adds_letters_of(self, line: str) -> bool:
        """Check whether the edit added the line's letters, however they were wrapped, spaced or quoted."""
        wanted = letters(line)
        return self._letters_after.count(wanted) > self._letters_before.count(wanted)

    def _signed_rows(self) -> Iterable[tuple[str, str]]:
        for row in diff_rows(diff_of(self._edit)):
            if row[0] == "@":
                yield " ", _HUNK_BREAK
            elif row[0] in "+- " and (text := normalise_spaces(row[1:])):
                yield row[0], text

    def _best_fit(self, at: int, file: FileText) -> int:
        if (file, at) not in self._best_fits:
            self._best_fits[file, at] = max(self._fit(at, file, row) for row in file.rows_with[self._after[at]])
        return self._best_fits[file, at]

    def _fit(self, at: int, file: FileText, row: int) -> int:
        fit = 0
        for step in (-1, 1):
            for distance in range(step, step * (_NEIGHBOURS + 1), step):
                edit_row, file_row = at + distance, row + distance
                is_within = 0 <= edit_row < len(self._after) and 0 <= file_row < len(file.rows)
                if not is_within or self._after[edit_row] != file.rows[file_row]:
                    break
                fit += self._letter_counts[edit_row]
        return fit

    @cached_property
    def _letter_counts(self) -> list[int]:
        return [len(letters(text)) for text in self._after]

    @cached_property
    def _replacing_lines(self) -> set[str]:
        """Return the lines of the replacements, which matter because a recorded diff may be truncated."""
        return {normalise_spaces(line) for _, new in self._edit.replacements for line in new.split("\n")}

    @cached_property
    def _replacing_parts(self) -> list[str]:
        parts = (new.strip() for old, new in self._edit.replacements if old and not self._edit.diff)
        return [part for part in parts if part and "\n" not in part]

    @cached_property
    def _letters_after(self) -> str:
        return letters("".join(self._after))

    @cached_property
    def _letters_before(self) -> str:
        return letters("".join(self._before))
