"""Palate's HTTP client, and the code that both services share."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from palate.errors import PalateError, ServiceError

__all__ = ["AsyncClient", "Client", "Page", "PageItem", "PalateError", "ServiceError"]

if TYPE_CHECKING:
    from palate.client import AsyncClient, Client, Page, PageItem
else:

    def __getattr__(name: str) -> Any:
        """Import the client on first use, so that commands start without it."""
        if name not in __all__:
            raise AttributeError(f"module 'palate' has no attribute {name!r}")
        return getattr(import_module("palate.client"), name)
