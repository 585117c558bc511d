"""Fetching photos at http(s):// and s3:// addresses, from allowed hosts only."""

import asyncio
import gzip
import io
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path

import httpx
from obstore.exceptions import BaseError
from obstore.store import S3Store
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from palate import limits
from palate.errors import BadInput, TooLarge
from palate.registry.store import cause_of
from palate.settings import Settings
from palate_photos.ingest.buckets import photo_bucket
from palate_photos.ingest.pacing import Pacer, Throttled, retry_seconds
from palate_photos.vision.images import check_bytes

_PORTS = {"http": 80, "https": 443}
_AT_ONCE = 8
_REDIRECTS = 5
_TRIES = 3
_PASSING_STATUSES = (500, 502, 503, 504)
_GZIP_START = b"\x1f\x8b"
# Encodings that are not unpacked. The header may also hold nonsense, which is ignored.
_OTHER_ENCODINGS = ("br", "compress", "deflate", "zstd")


class _Passing(BadInput):
    """A temporary download failure, which is worth retrying."""


def is_address(path: str) -> bool:
    return "://" in path


def without_secrets(address: str) -> str:
    """The address without its query or credentials, which may be secret, for use in a message."""
    scheme, _, rest = address.partition("?")[0].partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


class Downloader:
    def __init__(self, allowed: Sequence[str], settings: Settings) -> None:
        """Allow the buckets and hosts in `allowed`. A host with a port allows that port alone."""
        for name in allowed:
            if "/" in name or "*" in name:
                raise BadInput(f"--allow-host {name}: give one host or bucket, as in example.com")
        self._allowed = {name.strip().lower() for name in allowed}
        self._settings = settings
        self._pacers: dict[bytes, Pacer] = defaultdict(Pacer)
        self._buckets: dict[str, S3Store] = {}

    def check(self, address: str | httpx.URL) -> httpx.URL:
        """Parse an address, and raise `BadInput` unless it is allowed.

        It makes no network call, and uses the same parser as the request will.
        """
        try:
            url = httpx.URL(address)
            host = url.host
        except (httpx.InvalidURL, UnicodeError) as error:
            raise BadInput("the address is malformed") from error
        if url.scheme not in (*_PORTS, "s3") or not host:
            raise BadInput("an address must start with https://, http:// or s3://, then a host")
        if not {host, f"{host}:{url.port or _PORTS.get(url.scheme)}"} & self._allowed:
            named = f"{host}:{url.port}" if url.port else host
            raise BadInput(f"{named} is not allowed; if you trust it, pass --allow-host {named}")
        return url

    def fetch(self, addresses: Mapping[Path, str]) -> dict[Path, str]:
        """Saves each address at its path. Returns the cause for each one that failed."""
        return asyncio.run(self._fetch_all(addresses))

    async def _fetch_all(self, addresses: Mapping[Path, str]) -> dict[Path, str]:
        faults, waiting = {}, iter(addresses.items())

        async def work(http: httpx.AsyncClient) -> None:
            for path, address in waiting:
                try:
                    pacer = self._pacers[self.check(address).netloc]
                    content = await pacer.run(partial(self._fetch_in_time, http, address))
                    path.write_bytes(_unpacked(content))
                except BadInput as error:
                    faults[path] = str(error)

        # httpx would unpack a compressed body with no limit, so bodies are read raw.
        headers = {"Accept-Encoding": "identity", "User-Agent": "palate"}
        async with httpx.AsyncClient(headers=headers, timeout=None) as http:
            await asyncio.gather(*(work(http) for _ in range(_AT_ONCE)))
        return faults

    async def _fetch_in_time(self, http: httpx.AsyncClient, address: str) -> bytes:
        seconds = self._settings.download_seconds
        try:
            async with asyncio.timeout(seconds):
                return await self._fetch(http, address)
        except TimeoutError as error:
            raise BadInput(f"the download took over {seconds:g} seconds") from error

    @retry(
        retry=retry_if_exception_type(_Passing),
        stop=stop_after_attempt(_TRIES),
        wait=wait_exponential(0.25),
        reraise=True,
    )
    async def _fetch(self, http: httpx.AsyncClient, address: str) -> bytes:
        url = self.check(address)
        if url.scheme == "s3":
            # Not `url.path`: in a key, # ? and % are plain characters.
            return await self._from_bucket(url.host, address.partition("://")[2].partition("/")[2])
        try:
            return await self._from_web(http, url)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _Passing(f"the download failed: {error or type(error).__name__}") from error

    async def _from_web(self, http: httpx.AsyncClient, url: httpx.URL) -> bytes:
        request = http.build_request("GET", url)
        for _ in range(1 + _REDIRECTS):
            async with aclosing(await http.send(request, stream=True)) as response:
                if response.next_request is None:
                    return await _body(response)
                request = response.next_request
            try:
                self.check(request.url)
            except BadInput as error:
                raise BadInput(f"it redirects elsewhere: {error}") from error
        raise BadInput(f"it redirects over {_REDIRECTS} times")

    async def _from_bucket(self, bucket: str, key: str) -> bytes:
        try:
            if bucket not in self._buckets:
                self._buckets[bucket] = photo_bucket(bucket, self._settings)
            found = await self._buckets[bucket].get_async(key)
            check_bytes(found.meta["size"])
            return bytes(await found.bytes_async())
        except FileNotFoundError as error:
            raise BadInput("there is no such object") from error
        except (BaseError, OSError, ValueError) as error:
            raise BadInput(f"the download failed: {cause_of(error)}") from error


async def _body(response: httpx.Response) -> bytes:
    if response.status_code != httpx.codes.OK:
        raise _refusal(response)
    if (encoding := response.headers.get("content-encoding", "").lower()) in _OTHER_ENCODINGS:
        raise BadInput(f"the server sent it compressed with {encoding}, and only gzip can be read")
    check_bytes(int(response.headers.get("content-length", 0)))
    content = bytearray()
    async for chunk in response.aiter_raw():
        content += chunk
        _check_so_far(content)
    return bytes(content)


def _refusal(response: httpx.Response) -> BadInput:
    status = response.status_code
    message = f"the server answered {status}"
    seconds = retry_seconds(response.headers.get("retry-after", ""))
    if status in _PASSING_STATUSES and seconds is None:
        return _Passing(message)
    if status in (*_PASSING_STATUSES, httpx.codes.TOO_MANY_REQUESTS):
        return Throttled(message, seconds)
    return BadInput(message)


def _unpacked(content: bytes) -> bytes:
    """The content, decompressed if it is gzip.

    An object stored with `Content-Encoding: gzip` comes compressed, whatever was asked for.
    """
    if not content.startswith(_GZIP_START):  # no image starts so
        return content
    try:
        with gzip.open(io.BytesIO(content)) as file:
            unpacked = file.read(limits.IMAGE_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise BadInput(f"it came compressed with gzip, and is damaged: {error}") from error
    _check_so_far(unpacked)
    return unpacked


def _check_so_far(content: bytes | bytearray) -> None:
    if len(content) > limits.IMAGE_BYTES:
        raise TooLarge(f"the image has over {limits.IMAGE_BYTES:,} bytes, which is the limit")
