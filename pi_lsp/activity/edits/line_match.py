"""Whether an edit's text accounts for a line of a file. The lines around it tell one `}` from another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from pi_lsp.activity.edits.edits import copies_added, diff_of
from pi_lsp.base.byte_order_mark import without_mark
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.diffs import diff_rows
from pi_lsp.session.message import FileEdit

MOST_LINES = 20_000
"""Of one file, that are blamed at once."""

_NO_LETTER = lazy_regex(r"[\W_]+")
_NEIGHBOURS = 6
_HUNK_BREAK = "\n"  # equal to no line


def squeezed(line: str) -> str:
    return " ".join(without_mark(line).split())


def letters(text: str) -> str:
    """What a formatter leaves as it is."""
    return _NO_LETTER.sub("", text)


class FileText:
    """Lines go by their index from 0."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        filled = [index for index, line in enumerate(lines) if line.strip()]
        self.rows = [squeezed(lines[index]) for index in filled]
        """Without the blank lines."""
        self.row_of = {index: row for row, index in enumerate(filled)}
        self.rows_with = _positions(enumerate(self.rows))

    def text_of(self, index: int) -> str:
        return self.rows[self.row_of[index]]

    def is_repeated(self, index: int) -> bool:
        return len(self.rows_with[self.text_of(index)]) > 1


class EditText:
    def __init__(self, edit: FileEdit) -> None:
        self._edit = edit
        self._after: list[str] = []
        self._before: list[str] = []
        self._net: Counter[str] = Counter()
        self._best_fits: dict[tuple[FileText, int], int] = {}
        added: list[tuple[int, str]] = []
        for sign, text in self._signed_rows():
            if sign == "+":
                added.append((len(self._after), text))
            if sign != "-":
                self._after.append(text)
            if sign != "+":
                self._before.append(text)
            if sign != " ":
                self._net[text] += 1 if sign == "+" else -1
        self._added_at = _positions(added)

    def copies_added(self, line: str) -> int:
        """As `edits.copies_added` counts them, which is too slow to ask about every line of a file."""
        if (text := squeezed(line)) in self._net:
            return self._net[text]
        may_hold_it = text in self._replacing_lines or any(part in line for part in self._replacing_parts)
        return copies_added(self._edit, line) if may_hold_it else 0

    @cached_property
    def added(self) -> set[str]:
        return {text for text, copies in self._net.items() if copies > 0}

    @cached_property
    def removed(self) -> set[str]:
        return {text for text, copies in self._net.items() if copies < 0}

    def fit(self, file: FileText, index: int) -> int | None:
        """The letters in the neighbours that both have. None if each copy that it added fits better elsewhere."""
        row = file.row_of[index]
        positions = self._added_at.get(file.rows[row], ())
        fits = ((at, self._fit(at, file, row)) for at in positions)
        return max((fit for at, fit in fits if fit == self._best_fit(at, file)), default=None if positions else 0)

    def brings_the_letters_of(self, line: str) -> bool:
        """However they were wrapped, spaced or quoted."""
        wanted = letters(line)
        return self._letters_after.count(wanted) > self._letters_before.count(wanted)

    def _signed_rows(self) -> Iterable[tuple[str, str]]:
        for row in diff_rows(diff_of(self._edit)):
            if row[0] == "@":
                yield " ", _HUNK_BREAK
            elif row[0] in "+- " and (text := squeezed(row[1:])):
                yield row[0], text

    def _best_fit(self, at: int, file: FileText) -> int:
        if (file, at) not in self._best_fits:
            self._best_fits[file, at] = max(self._fit(at, file, row) for row in file.rows_with[self._after[at]])
        return self._best_fits[file, at]

    def _fit(self, at: int, file: FileText, row: int) -> int:
        fit = 0
        for step in (-1, 1):
            for distance in range(step, step * (_NEIGHBOURS + 1), step):
                here, there = at + distance, row + distance
                is_within = 0 <= here < len(self._after) and 0 <= there < len(file.rows)
                if not is_within or self._after[here] != file.rows[there]:
                    break
                fit += self._letter_counts[here]
        return fit

    @cached_property
    def _letter_counts(self) -> list[int]:
        return [len(letters(text)) for text in self._after]

    @cached_property
    def _replacing_lines(self) -> set[str]:
        """A recorded diff may have been cut."""
        return {squeezed(line) for _, new in self._edit.replacements for line in new.split("\n")}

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


def _positions(texts: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, text in texts:
        positions[text].append(position)
    return dict(positions)
