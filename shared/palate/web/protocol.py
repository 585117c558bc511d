"""HTTP/1.1 that declines an offer of another protocol without losing the request's body.

Java's clients offer `Upgrade: h2c`. The parser then takes the body for that protocol's first
bytes, and uvicorn drops them (uvicorn#2722).
"""

import asyncio
import sys
from typing import cast

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from palate.web.transport import JoiningTransport


class DecliningUpgrades(HttpToolsProtocol):
    """Uvicorn's hook for WebSockets holds such a request back; it is then parsed again, plain."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, JoiningTransport(transport))

    def data_received(self, data: bytes) -> None:
        self._received = data
        super().data_received(data)
        self._received = b""

    def _should_upgrade(self) -> bool:
        return self._get_upgrade() is not None

    def handle_websocket_upgrade(self) -> None:
        stopped = sys.exception()
        assert isinstance(stopped, HttpParserUpgrade)
        start = b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)
        fields = [b"%s: %s" % field for field in self.headers if field[0] != b"upgrade"]
        rest = self._received[stopped.args[0] :]
        self.parser = HttpRequestParser(self)
        self.data_received(b"\r\n".join([start, *fields, b"", rest]))
