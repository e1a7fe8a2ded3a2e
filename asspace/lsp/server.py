"""`asspace lsp`: the protocol's messages, and when to check.

Everything runs on one event loop. A check starts after a short pause, so a burst of keystrokes costs one, and
files are checked one at a time, so the one that is being edited never waits for more than one other.
"""

import asyncio
import os
import sys
import time
from collections.abc import Iterable

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage, RPCRequest

from asspace import __version__
from asspace.lsp.buffers import Buffers
from asspace.lsp.quick_fixes import quick_fixes
from asspace.lsp.translation import SOURCE, uri_of

_PAUSE = 0.01
_PAUSE_BEFORE_OTHER_FILES = 0.2
_WATCH_INTERVAL = 1.0
_IDLE_FOR_EACH_SECOND_OF_WATCHING = 20


class _Protocol(LanguageServerProtocol):
    """Answers requests after `shutdown` with an error, as LSP 3.17 requires. pygls would drop them."""

    @property
    def is_shut_down(self) -> bool:
        return self._shutdown

    def handle_message(self, message: RPCMessage) -> None:
        if self._shutdown and isinstance(message, RPCRequest):
            self._send_response(message.id, error=JsonRpcInvalidRequest("the server is shut down").to_response_error())
        else:
            super().handle_message(message)


class _Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__(SOURCE, __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Protocol)
        self.buffers = Buffers()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def is_shut_down(self) -> bool:
        return isinstance(self.protocol, _Protocol) and self.protocol.is_shut_down

    def file_of(self, uri: str) -> str | None:
        return next((file for file, known in self.buffers.uris.items() if known == uri), None)

    def wake_in(self, seconds: float, then: float = _PAUSE) -> None:
        """Schedules one check, and `then` is the pause before the next."""
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._work, then)

    def _work(self, pause: float) -> None:
        if self.is_shut_down:
            return
        buffers, idle = self.buffers, _WATCH_INTERVAL
        try:
            if buffers.has_previews and not buffers.stale:
                self.publish(buffers.complete_previews(self.workspace.position_codec))
            elif not buffers.stale:
                start = time.monotonic()
                buffers.notice_changes_on_disk()
                idle = max(idle, _IDLE_FOR_EACH_SECOND_OF_WATCHING * (time.monotonic() - start))
            if buffers.stale:
                self.refresh(buffers.stale[-1])
        finally:
            self.wake_in(pause if buffers.stale else _PAUSE_BEFORE_OTHER_FILES if buffers.has_previews else idle)

    def refresh(self, file: str) -> None:
        if file in self.buffers.stale:
            self.publish(self.buffers.check(file, self.workspace.position_codec))

    def publish(self, files: Iterable[str]) -> None:
        """Publishes the marks of some files. Stale ones are skipped, and published after their next check."""
        for file in sorted(set(files).difference(self.buffers.stale)):
            uri = uri_of(file, self.buffers.uris)
            diagnostics = [mark.diagnostic for mark in self.buffers.marks(file)]
            version = self.workspace.get_text_document(uri).version
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))


def _edited(ls: _Server, params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    """Takes a buffer's new text. Other URI schemes, such as `git:`, are ignored as they show an old text."""
    uri = params.text_document.uri
    if uri.startswith(("file:", "untitled:")):
        document = ls.workspace.get_text_document(uri)
        ls.buffers.edit(os.path.abspath(document.path), uri, document.source, document.language_id or "")
        ls.wake_in(_PAUSE, then=_PAUSE_BEFORE_OTHER_FILES)


def _saved(ls: _Server, params: types.DidSaveTextDocumentParams) -> None:
    ls.buffers.notice_save()
    ls.wake_in(_PAUSE)


def _closed(ls: _Server, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    if file := ls.file_of(uri):
        others = ls.buffers.close(file) - {file}
        ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        ls.publish(others)
        ls.wake_in(_PAUSE)


def _quick_fixes(ls: _Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    """Offers the fixes of all lines in the range, since the cursor is seldom exactly on the marked token."""
    if not (file := ls.file_of(params.text_document.uri)):
        return []
    ls.refresh(file)
    first, last = params.range.start.line, params.range.end.line
    marks = ls.buffers.marks(file)
    near = (
        mark for mark in marks if mark.diagnostic.range.start.line <= last and first <= mark.diagnostic.range.end.line
    )
    # An editor may ask by itself after every keystroke, only to show a light bulb.
    verify = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic
    return quick_fixes(ls.buffers, file, near, ls.workspace.position_codec, verify=verify)


def _hover(ls: _Server, params: types.HoverParams) -> types.Hover | None:
    file = ls.file_of(params.text_document.uri)
    if not file or not (lines := ls.buffers.describe(file, params.position, ls.workspace.position_codec)):
        return None
    declaration, *remarks = lines
    text = "\n\n".join([f"```c\n{declaration}\n```", *(remark.replace("_", r"\_") for remark in remarks)])
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text))


def serve() -> int:
    """Serves on standard input and output until the client says to exit, or goes away.

    The exit code is 1 unless `shutdown` came first.
    """
    server = _Server()
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_edited)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_edited)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))(
        _quick_fixes
    )
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    # pygls closes the stream that it is given.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)
    return 0 if server.is_shut_down else 1
