"""HTTP/1.1 that declines an offer of another protocol without losing the request's body.

Java's clients offer `Upgrade: h2c`. The parser then takes the body for that protocol's first
bytes, and uvicorn drops them (uvicorn#2722). So such a request is held back from uvicorn, through
the callbacks that httptools documents, and is parsed again without the offer.
"""

import asyncio
from typing import Any, cast

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from palate.web.server.transport import JoiningTransport


class _Parser(HttpRequestParser):
    """A parser that stops quietly at an offer, and keeps the bytes after that request's head."""

    after_offer: bytes | None = None

    def has_offer(self) -> bool:
        """Whether the request offers an upgrade. CONNECT is excluded: it has no header to drop."""
        return self.should_upgrade() and self.get_method() != b"CONNECT"

    def feed_data(self, data: Any) -> None:
        try:
            super().feed_data(data)
        except HttpParserUpgrade as stop:
            if not self.has_offer():
                raise
            self.after_offer = bytes(data[stop.args[0] :])


class DecliningUpgrades(HttpToolsProtocol):
    parser: _Parser

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, JoiningTransport(transport))
        self._renew_parser()

    def data_received(self, data: Any) -> None:
        super().data_received(data)
        # uvicorn drops the parser with the connection.
        while self.parser and (rest := self.parser.after_offer) is not None:
            head = self._head_without_offer()
            self._renew_parser()
            super().data_received(head + rest)

    def on_headers_complete(self) -> None:
        if not self.parser.has_offer():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.parser.has_offer():
            super().on_message_complete()

    def _head_without_offer(self) -> bytes:
        version = self.parser.get_http_version().encode()
        start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)
        fields = [b"%s: %s" % field for field in self.headers if field[0] != b"upgrade"]
        return b"\r\n".join([start, *fields, b"", b""])

    def _renew_parser(self) -> None:
        self.parser = _Parser(self)
        # As uvicorn has it: a request with `Connection: close` is answered whatever follows it.
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
