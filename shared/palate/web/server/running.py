"""Running an application: the socket and a clean stop."""

import ipaddress
import socket
import sys
from contextlib import suppress

import structlog
import uvicorn
from fastapi import FastAPI

from palate.errors import BadInput, Unavailable
from palate.web.server.protocol import DecliningUpgrades

_DRAIN_SECONDS = 20
# The event loop accepts one connection a turn from each listener. With only one, a busy service
# would leave newcomers in the kernel's queue for seconds, where it cannot refuse them.
_ACCEPTORS = 32
# After each kernel, the event loop may wait this long for another thread to give up the GIL.
_SWITCH_SECONDS = 0.0002


def check_binding(host: str, auth: bool) -> None:
    try:
        loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = host == "localhost"
    if not auth and not loopback:
        raise BadInput(f"--no-auth is allowed only on loopback, not on {host}")


def serve(app: FastAPI, host: str, port: int) -> None:
    config = uvicorn.Config(
        app,
        http=DecliningUpgrades,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    with socket.create_server(address, family=family, backlog=config.backlog) as listener:
        listeners = [listener.dup() for _ in range(_ACCEPTORS)]
    structlog.get_logger().info("listening", host=host, port=port)
    sys.setswitchinterval(_SWITCH_SECONDS)
    server = uvicorn.Server(config)
    with suppress(KeyboardInterrupt):
        server.run(listeners)
    if not server.started:
        raise Unavailable("the service did not start; see the log above")
