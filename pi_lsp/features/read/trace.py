"""Shows the trace of a session: every call and result, shortened."""

from pi_lsp.features.read import dialogue
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation


def run(caller: Caller, params: dialogue.DialogueParams) -> dialogue.Transcript:
    return dialogue.run(caller, params._replace(trace=True))


OPERATION = Operation(dialogue.DialogueParams, run)
