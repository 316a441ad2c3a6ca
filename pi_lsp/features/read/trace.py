"""Every call and result, shortened."""

from pi_lsp.features.read import dialogue

OPERATION = dialogue.OPERATION._replace(in_editor={**dialogue.OPERATION.in_editor, "trace": True})
