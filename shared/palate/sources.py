"""A hash of a module's source and of all of Palate's that it imports, directly or not."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from typing import Any


@cache
def sources_hash(module_name: str) -> str:
    """A hash of a loaded module's source and of all the Palate modules that it imports."""
    reached, unread = {module_name}, [module_name]
    while unread:
        imported = _imports(unread.pop()) - reached
        reached |= imported
        unread += imported
    sources = b"\0".join(map(_source, sorted(reached)))
    return hashlib.sha256(sources).hexdigest()


@cache
def _source(module_name: str) -> bytes:
    module: Any = sys.modules[module_name]
    source: bytes = module.__loader__.get_data(module.__file__)
    return source


@cache
def _imports(module_name: str) -> frozenset[str]:
    return frozenset(filter(_is_ours, _imported_names(module_name)))


def _imported_names(module_name: str) -> Iterator[str]:
    """The names in its top-level imports, any of which may be a module's."""
    package = sys.modules[module_name].__package__
    for statement in ast.parse(_source(module_name)).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            parent = resolve_name("." * statement.level + (statement.module or ""), package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in statement.names)


def _is_ours(name: str) -> bool:
    """Whether it names a module of Palate's, or another that is not an installed library's."""
    file = getattr(sys.modules.get(name), "__file__", None)
    libraries = sys.prefix, sys.base_prefix
    return file is not None and (name.startswith("palate") or not file.startswith(libraries))
