"""Every call and result, shortened."""

from pi_lsp.actions import dialogue

OPERATION = dialogue.OPERATION._replace(in_editor={**dialogue.OPERATION.in_editor, "trace": True})
