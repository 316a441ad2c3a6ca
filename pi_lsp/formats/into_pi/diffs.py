"""Builds the details that Pi stores with an edit's result: the patch, and the diff that its terminal draws."""

from collections.abc import Iterator

from pi_lsp.base.values import Json, as_text
from pi_lsp.session.diffs import Hunk, hunks_of
from pi_lsp.session.message import Result

_GUTTER = 4
_GAP = f"\n {'':{_GUTTER}} ...\n"


def edit_details(arguments: Json, result: Result) -> Json:
    """Return {} unless the log has the patch as it was applied."""
    path = as_text(arguments.get("path"))
    edit = next((edit for edit in result.edits if edit.path.endswith(path)), None)
    if not edit or not edit.diff:
        return {}
    return {"patch": edit.diff, "diff": _GAP.join("\n".join(_numbered(hunk)) for hunk in hunks_of(edit))}


def _numbered(hunk: Hunk) -> Iterator[str]:
    """Number the rows. An added line gets its new number, and any other line its old number."""
    old, new = hunk.start, hunk.new_start
    for row in hunk.rows:
        sign, text = row[0], row[1:]
        if sign != "\\":
            number = new if sign == "+" else old
            yield f"{sign}{number if hunk.start else '':>{_GUTTER}} {text}"
            old += 0 if sign == "+" else 1
            new += 0 if sign == "-" else 1
