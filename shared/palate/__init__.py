"""Palate's HTTP client, and the code that both services share."""

from palate.client import AsyncClient, Client, Page, PageItem
from palate.errors import PalateError, ServiceError

__all__ = ["AsyncClient", "Client", "Page", "PageItem", "PalateError", "ServiceError"]
