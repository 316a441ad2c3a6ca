"""What a call asked for and what its result reports make one list of edits."""

from pi_lsp.activity.edits.edits import merge_edits
from pi_lsp.session import Call
from pi_lsp.session.message import FileEdit


def test_every_section_of_a_patch_counts_though_the_result_reports_only_the_last():
    sections = FileEdit("a.py", diff="@@\n+first"), FileEdit("a.py", diff="@@\n+second")
    reported = (FileEdit("/p/a.py", diff="@@ -9,0 +9 @@\n+second"),)
    assert merge_edits(Call("1", "apply_patch", {}, edits=sections), reported, "/p") == list(sections)
