"""Finds values under a column heading or beside a row label, in CSV, Markdown, SQL and SQL output."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import values
from pi_lsp.masking.rules.cues import find_all, line_end, lines_with, lowercase
from pi_lsp.masking.rules.loose_words import reads_as_a_credential
from pi_lsp.masking.rules.named_values import ValueContext, is_a_credential, is_code
from pi_lsp.masking.rules.names import NOUNS, NameStrength, name_strength, names_a_password
from pi_lsp.masking.rules.span import NAMED_SECRET, CredentialSpan
from pi_lsp.masking.rules.words import Word, words_in


class _Cell(NamedTuple):
    text: str
    start: int


_BARS = ("|", "│")
_ALIGNED = "  "
_SEPARATORS = (*_BARS, "\t", ",", ";", _ALIGNED)
_QUOTES = ('"', "'", "**", "`")

_LONGEST_HEADING_LINE = 600
_MAX_WORDS_IN_A_CELL = 4
_DUMP_REACH = 20_000
_LABEL = lazy_regex(r"(?:[\w#][\w .#/:?*()-]{0,48})?")
_GUTTER = lazy_regex(r" *\d+[\t→]|[-+](?![-+])")  # a line number or a diff marker
_RULER_CHARS = " \t\r-+=:|│─━┼├┤┡┩╇╪═╞╡┏┳┓"
_SQL_STATEMENT = lazy_regex(
    r"(?i)(?:insert into|copy) (?P<table>[^\s(]{1,100}) ?(?:\((?P<columns>[^()]{1,600})\))?\s*(?:values|from stdin;)"
)
_SQL_DEFINITION = lazy_regex(r"(?m)^ +`(\w+)` ")
_SQL_ROW = lazy_regex(r"\s*,?\s*\(((?>(?:'[^']*'|\([^()]*\)|[^'()])*))\)")
_ARRAY_OF_NAMES = lazy_regex(r"""\[((?>["'][\w ]{1,40}["'](?:, ?)?){2,50})\]""")
_NEXT_ARRAY = lazy_regex(r"""[\w\s"':,\[]{1,40}[\[(]([^\[\]()\n]{1,2000})[\])]""")


def find(text: str) -> Iterator[CredentialSpan]:
    text = text.replace("┃", "│")  # a heading can have thicker bars than its rows
    lower = lowercase(text)
    scanned_to = 0
    for start, end in lines_with(lower, NOUNS):
        if start < scanned_to or end - start > _LONGEST_HEADING_LINE:
            continue
        gutter = _GUTTER.match(text, start)
        separator = _separator_of(text[gutter.end() if gutter else start : end].strip())
        if not separator:
            continue
        cells = _cells(text, gutter.end() if gutter else start, end, separator)
        if not any(map(_cell_strength, cells)):
            continue
        yield from _beside_a_name(cells, separator)
        if _is_a_heading(text, start, end, cells, separator):
            is_surely_a_table = _is_surely_a_table(text, start, end, cells, separator)
            for row, row_end in _rows(text, end, separator, has_a_gutter=bool(gutter)):
                scanned_to = row_end
                yield from _in_row(cells, row, allow_words=is_surely_a_table)
    yield from _in_sql(text, lower)
    yield from _in_arrays(text)


def _separator_of(line: str) -> str:
    separator = "" if line.endswith(("{", "(", ";", ".")) else next(filter(line.__contains__, _SEPARATORS), "")
    is_code_or_prose = separator and not _LABEL.fullmatch(line.partition(separator)[0].strip(" \"'`*"))
    return "" if is_code_or_prose else separator


def _cells(text: str, start: int, end: int, separator: str) -> list[_Cell]:
    cells = []
    for piece in _split_line(text[start:end], separator):
        content = piece.strip()
        for quote in _QUOTES:
            if len(content) > len(quote) and content.startswith(quote) and content.endswith(quote):
                content = content[len(quote) : -len(quote)]
        if content or separator != _ALIGNED:
            cells.append(_Cell(content, start + piece.find(content)))
        start += len(piece) + len(separator)
    return cells


def _split_line(line: str, separator: str) -> list[str]:
    """Split the line at the separator, except inside quotes."""
    groups: list[list[str]] = []
    open_quote = ""
    for piece in line.split(separator):
        if open_quote:
            groups[-1].append(piece)
        else:
            groups.append([piece])
        quote = open_quote or piece.lstrip()[:1]
        if separator in ",;" and quote in ('"', "'") and piece.count(quote) % 2:
            open_quote = "" if open_quote else quote
    return list(map(separator.join, groups))


def _cell_strength(cell: _Cell) -> NameStrength:
    text = cell.text
    is_a_label = text.count(" ") < 4 and any(map(text.lower().__contains__, NOUNS)) and _LABEL.fullmatch(text)
    return name_strength(text.partition("(")[0]) if is_a_label else NameStrength.NONE


def _beside_a_name(cells: list[_Cell], separator: str) -> Iterator[CredentialSpan]:
    """Find the X in `| DB_PASSWORD | X |`. A long row without bars is skipped, as it may be an argument list."""
    filled = [cell for cell in cells if cell.text]
    if separator in _BARS or len(filled) <= 3:
        for position, name in enumerate(filled[:2]):
            strength = _cell_strength(name)
            for cell in filled[position + 1 : position + 3] if strength >= NameStrength.LIKELY else ():
                if " " not in cell.text and not is_code(cell.text) and reads_as_a_credential(cell.text, strength):
                    yield _span_of(cell)


def _is_a_heading(text: str, start: int, end: int, cells: list[_Cell], separator: str) -> bool:
    if len(cells) < 2 or not all(_LABEL.fullmatch(cell.text) for cell in cells):
        return False
    above = text[max(0, start - _LONGEST_HEADING_LINE) : max(0, start - 1)].rpartition("\n")[2]
    is_below_a_row = above.count(separator) == text.count(separator, start, end) and not above.startswith("@@")
    is_first = separator == _ALIGNED or not is_below_a_row
    return is_first or _is_a_ruler(above) or _is_underlined(text, end)


def _is_surely_a_table(text: str, start: int, end: int, cells: list[_Cell], separator: str) -> bool:
    """Rule out the aligned fields of a struct, and argument lists, which have a space after each comma."""
    if separator == _ALIGNED:
        return _is_underlined(text, end) or all(cell.text.isupper() for cell in cells)
    if separator in _BARS and text.find(f" {separator}", start, end) >= 0:
        return _is_underlined(text, end)
    return text.find(", ", start, end) < 0


def _is_underlined(text: str, end: int) -> bool:
    below = text[end + 1 : line_end(text, end + 1)]
    gutter = _GUTTER.match(below)
    return _is_a_ruler(below[gutter.end() :] if gutter else below)


def _is_a_ruler(line: str) -> bool:
    return len(line.strip()) > 2 and not line.strip(_RULER_CHARS)


def _rows(text: str, end: int, separator: str, *, has_a_gutter: bool) -> Iterator[tuple[list[_Cell], int]]:
    """Yield the cells and the end offset of each row after `end`."""
    while end < len(text):
        start, end = end + 1, line_end(text, end + 1)
        if has_a_gutter and (gutter := _GUTTER.match(text, start)):
            start = gutter.end()
        if not _is_a_ruler(text[start:end]):
            if text.find(separator, start, end) < 0:
                return
            yield _cells(text, start, end, separator), end


def _in_row(heading: list[_Cell], row: list[_Cell], *, allow_words: bool) -> Iterator[CredentialSpan]:
    """Find credentials in a row. If its cells do not line up with the heading, any of them may be the credential."""
    strengths = list(map(_cell_strength, heading))
    if not any(strengths):
        return
    if len(row) == len(heading) + 1 and row[0].text.isdigit():  # pandas numbers its rows
        row = row[1:]
    if len(row) != len(heading):
        words = [cell for cell in row if " " not in cell.text and not values.is_an_id(cell.text)]
        strength = min(max(strengths), NameStrength.LIKELY)
        yield from (_span_of(cell) for cell in words if allow_words and reads_as_a_credential(cell.text, strength))
        return
    for label, strength, cell in zip(heading, strengths, row, strict=True):
        if strength is NameStrength.NONE or not cell.text:
            continue
        is_password_column = allow_words and names_a_password(label.text)
        is_a_password = is_password_column and is_a_credential(cell.text, strength, ValueContext.LITERAL)
        is_all_one_value = is_a_password and not any(map(cell.text.__contains__, (" (", " / ")))
        if not is_all_one_value and (spans := _credentials_in_cell(cell, strength)):
            yield from spans
        elif is_a_password:
            yield _span_of(cell)


def _credentials_in_cell(cell: _Cell, strength: NameStrength) -> list[CredentialSpan]:
    """A cell can hold a note or a user name beside the value."""
    is_one_word = " " not in cell.text
    words = [Word(cell.text, 0, is_quoted=False)] if is_one_word else list(words_in(cell.text, 0, len(cell.text)))
    if len(words) > _MAX_WORDS_IN_A_CELL:
        return []
    if " / " in cell.text and strength is NameStrength.LIKELY:
        strength = NameStrength.PARTIAL
    credentials = (word for word in words if reads_as_a_credential(word.text, strength))
    return [CredentialSpan(word.start, word.end, NAMED_SECRET).shifted(cell.start) for word in credentials]


def _in_sql(text: str, lower: str) -> Iterator[CredentialSpan]:
    """Find credentials in the rows of an INSERT or a COPY."""
    scanned_to = 0
    text = text.replace("\\'", "__")  # this is how MySQL escapes a quote
    for start, _ in find_all(lower, ("insert into ", "copy ")):
        is_candidate = start >= scanned_to and "(" in text[start : start + 120]
        statement = _SQL_STATEMENT.match(text, start) if is_candidate else None
        if statement is None:
            continue
        heading, scanned_to = _columns_of(statement, text), statement.end()
        if statement[0].endswith(";"):
            for cells, row_end in _rows(text, line_end(text, statement.end()), "\t", has_a_gutter=False):
                scanned_to = row_end
                yield from _in_row(heading, cells, allow_words=True)
        while row := _SQL_ROW.match(text, scanned_to):
            cells, scanned_to = _cells(text, *row.span(1), ","), row.end()
            literals = [cell if text[cell.start - 1] in "'\"" else _Cell("", 0) for cell in cells]
            yield from _in_row(heading, literals, allow_words=True)


def _columns_of(statement: re.Match[str], text: str) -> list[_Cell]:
    """Return the column names. A MySQL dump lists them only in the table's definition, some lines earlier."""
    if statement["columns"]:
        return _cells(text, *statement.span("columns"), ",")
    earliest = max(0, statement.start() - _DUMP_REACH)
    start = text.rfind(f"CREATE TABLE {statement['table']}", earliest, statement.start())
    columns = _SQL_DEFINITION.finditer(text, start, text.find("\n)", start)) if start >= 0 else ()
    return [_Cell(column[1], column.start(1)) for column in columns]


def _in_arrays(text: str) -> Iterator[CredentialSpan]:
    """Find the X in `{"columns": ["user", "password"], "rows": [["a", "X"]]}`."""
    scanned_to = 0
    for start, _ in find_all(text, ('["', "['")) if "]," in text else ():
        if start >= scanned_to and (names := _ARRAY_OF_NAMES.match(text, start)):
            heading, scanned_to = _cells(text, *names.span(1), ","), names.end()
            while any(map(_cell_strength, heading)) and (row := _NEXT_ARRAY.match(text, scanned_to)):
                scanned_to = row.end()
                yield from _in_row(heading, _cells(text, *row.span(1), ","), allow_words=False)


def _span_of(cell: _Cell) -> CredentialSpan:
    return CredentialSpan(cell.start, cell.start + len(cell.text), NAMED_SECRET)
