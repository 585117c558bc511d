"""Who may call a route."""

from fastapi import Request, Security
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection

from palate.database.keys import Key, Role
from palate.errors import Forbidden
from palate.web.auth.keyring import ANYONE
from palate.web.context import context_of

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Access(HTTPBearer):
    """A dependency that requires a bearer key with one of `roles`.

    FastAPI reads a body before it solves dependencies, so the route's class calls `admit` sooner.
    """

    def __init__(self, *roles: Role) -> None:
        super().__init__(scheme_name="key")
        self.roles = roles

    async def __call__(self, request: HTTPConnection) -> None:
        await self.admit(request)

    async def admit(self, request: HTTPConnection) -> None:
        scope = request.scope
        if "key" in scope:
            return
        context, key = context_of(request), ANYONE
        if context.auth:
            authorization = scope["fields"].get(b"authorization", b"").decode("latin-1")
            key = await context.keyring.identify(authorization)
        elif request.url.hostname not in (*_LOOPBACK_NAMES, scope["server"][0]):
            raise Forbidden("without keys, only loopback names are served")  # DNS rebinding
        elif scope["fields"].get(b"sec-fetch-site") == b"cross-site":
            raise Forbidden("without keys, other sites' pages are not served")
        scope["key_id"] = key.key_id
        if key.role not in self.roles:
            raise Forbidden(f"a key with the role {key.role} may not use this route")
        context.check_fresh()
        scope["key"] = key


READERS = Security(Access(Role.READ, Role.WRITE))
WRITERS = Security(Access(Role.WRITE))
EDITORS = Security(Access(Role.WRITE, Role.OWNER))
EVERYONE = Security(Access(Role.READ, Role.WRITE, Role.OWNER))


def caller(request: Request) -> Key:
    key: Key = request.scope["key"]
    return key
