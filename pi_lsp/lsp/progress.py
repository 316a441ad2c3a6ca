"""Shows the progress of long work in the client's status bar."""

import asyncio
import uuid
from collections import deque
from collections.abc import Awaitable
from typing import TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from pi_lsp.lsp.state import Server
from pi_lsp.operation.caller import progress_listener

Result = TypeVar("Result")

REPORT_SECONDS = 0.5
_ANSWER_SECONDS = 5


async def with_progress(server: Server, work: Awaitable[Result]) -> Result:
    """Await the work and show its progress. Nothing is shown if it reports none or finishes quickly."""
    latest: deque[str] = deque(maxlen=1)
    progress_listener.set(latest.append)  # each request has its own context, which the task inherits
    task = asyncio.ensure_future(work)
    token = None
    try:
        while not (await asyncio.wait([task], timeout=REPORT_SECONDS))[0]:
            if latest and (token := token or await begin(server, "Pi Sessions")):
                server.work_done_progress.report(token, types.WorkDoneProgressReport(message=latest[0]))
        return task.result()
    finally:
        task.cancel()
        if token:
            server.work_done_progress.end(token, types.WorkDoneProgressEnd())


async def begin(server: Server, title: str, percentage: int | None = None) -> str | None:
    """Start a progress bar and return its token, or return None if the client cannot show one."""
    if not server.client.progress:
        return None
    token = str(uuid.uuid4())
    try:
        await asyncio.wait_for(server.work_done_progress.create_async(token), _ANSWER_SECONDS)
    except (JsonRpcException, TimeoutError):
        return None
    server.work_done_progress.begin(token, types.WorkDoneProgressBegin(title, percentage=percentage))
    return token
