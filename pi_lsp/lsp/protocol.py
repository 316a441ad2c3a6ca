"""Adds what the protocol requires and pygls omits: every request is answered, even an untimely or malformed one."""

import logging
from collections.abc import Generator
from typing import Any

from cattrs import transform_error
from lsprotocol import types
from lsprotocol.types import ErrorCodes
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol, lsp_method

from pi_lsp.base.values import Json

log = logging.getLogger("pi_lsp")

_TEXT_SYNC = (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE)


class Refusal(JsonRpcException):
    """A refusal is an expected failure. It becomes an error response, and no traceback is logged."""


class Protocol(LanguageServerProtocol):
    """This is pygls's protocol with validation of every incoming message."""

    is_initialized = False

    @property
    def exit_status(self) -> int:
        return 0 if self._shutdown else 1

    def _register_builtin_features(self) -> None:
        super()._register_builtin_features()  # type: ignore[no-untyped-call]
        for method in _TEXT_SYNC:  # this keeps document text out of pygls's store
            del self.fm.builtin_features[method]

    def structure_message(self, data: Json) -> Json:
        """Do nothing yet. pygls calls this for every object in a message, and loses the request's id if it fails."""
        return data

    def handle_message(self, message: Any) -> None:
        try:
            structured = self._checked(message)
        except Refusal as refusal:
            if not isinstance(message, dict):
                self.refuse(None, refusal)
            elif "id" in message and not _is_a_response(message):
                self.refuse(message["id"], refusal)
            else:
                log.error("A message was dropped: %s", refusal.message)
            return
        super().handle_message(structured)

    def refuse(self, request_id: object, refusal: Refusal) -> None:
        error = {"code": refusal.code, "message": refusal.message}
        self._send_data({"jsonrpc": self.VERSION, "id": request_id, "error": error})

    def _checked(self, message: object) -> Any:
        if not isinstance(message, dict) or message.get("jsonrpc") != self.VERSION:
            raise Refusal('Send one JSON-RPC object, with "jsonrpc": "2.0".', ErrorCodes.InvalidRequest.value)
        method = message.get("method")
        if not _is_a_response(message):
            self._refuse_if_untimely(method)
        try:
            return super().structure_message(message)
        except JsonRpcException as error:
            details = "; ".join(transform_error(error.__cause__ or error))
            raise Refusal(f"Malformed parameters of {method}: {details}.", ErrorCodes.InvalidParams.value) from None

    def _refuse_if_untimely(self, method: object) -> None:
        if method == types.EXIT:
            return
        if not isinstance(method, str):
            raise Refusal("The request names no method.", ErrorCodes.InvalidRequest.value)
        if self._shutdown:
            raise Refusal("The server was shut down. Send exit, and start it again.", ErrorCodes.InvalidRequest.value)
        if self.is_initialized and method == types.INITIALIZE:
            raise Refusal("The server is initialized already.", ErrorCodes.InvalidRequest.value)
        if not self.is_initialized and method != types.INITIALIZE:
            raise Refusal("Send initialize first.", ErrorCodes.ServerNotInitialized.value)

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        result = yield from super().lsp_initialize(params)
        self.is_initialized = True
        for adjust in self._server.on_capabilities:  # type: ignore[attr-defined]
            adjust(result.capabilities)
        return result

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> Any:  # type: ignore[override]
        """Replace pygls's handler, which lets a cancelled command keep running."""
        if (command := self.fm.commands.get(params.command)) is None:
            raise Refusal(f"There is no command {params.command}.", JsonRpcInvalidParams.CODE)
        return await command(*(params.arguments or ()))


def _is_a_response(message: Json) -> bool:
    return "method" not in message and ("result" in message or "error" in message)
