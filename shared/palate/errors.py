"""Every error that Palate raises on purpose.

PalateError
├── BadInput        422
│   └── TooLarge    413
├── Unauthorized    401
├── Forbidden       403
├── NotFound        404
├── TooSlow         408
├── Conflict        409
├── RateLimited     429
├── Unavailable     503
├── UnusableModel   a version that must not be published or served
└── ServiceError    raised by the client: the service's answer, or none
"""


class PalateError(Exception):
    status = 500


class BadInput(PalateError):
    status = 422


class TooLarge(BadInput):
    status = 413


class Unauthorized(PalateError):
    status = 401


class Forbidden(PalateError):
    status = 403


class NotFound(PalateError):
    status = 404


class TooSlow(PalateError):
    status = 408


class Conflict(PalateError):
    status = 409


class RateLimited(PalateError):
    status = 429


class Unavailable(PalateError):
    status = 503


class UnusableModel(PalateError):
    pass


class ServiceError(PalateError):
    """A failed client call. `status` is the HTTP status, or 0 if the service was not reached."""

    def __init__(self, detail: str, status: int) -> None:
        super().__init__(detail)
        self.status = status
