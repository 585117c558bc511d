"""Typed clients for both services."""

from palate.client.asynchronous import AsyncClient
from palate.client.page import Page, PageItem
from palate.client.synchronous import Client

__all__ = ["AsyncClient", "Client", "Page", "PageItem"]
