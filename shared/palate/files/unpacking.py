"""A file's bytes, out of any gzip or zip around them, and its text."""

import gzip
import re
import zipfile
import zlib
from pathlib import Path, PurePath

from bs4 import UnicodeDammit

from palate import limits
from palate.errors import BadInput, TooLarge

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
# In UTF-8: an accent, a Greek or Cyrillic letter, a curly quote, or two East Asian characters.
_UTF8_SIGN = re.compile(rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|\xe2\x80|([\xe0-\xef][\x80-\xbf]{2}){2}")


def check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise TooLarge(f"{path}: over {limit:,} {unit} is past the limit; split the file")


def unpack(path: Path) -> tuple[str, bytes]:
    """The suffix and content of the file, or of the one file inside it."""
    name, kind = path.name, path.suffix.lower()
    try:
        if kind == ".zip":
            archive = zipfile.ZipFile(path)
            names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
            if len(names) != 1:
                raise BadInput(f"{path}: it holds {len(names)} files; import one at a time")
            name = names[0]
        opener = gzip.open if kind == ".gz" else open
        with archive.open(name) if kind == ".zip" else opener(path, "rb") as file:
            file.seek(limits.TEXT_FILE_BYTES)  # which unpacks, but keeps nothing
            check_size(path, file.tell() + len(file.read(1)), limits.TEXT_FILE_BYTES, "bytes")
            file.seek(0)
            return PurePath(name.lower().removesuffix(".gz")).suffix, file.read()
    except ZIP_ERRORS as error:
        raise BadInput(f"{path}: it cannot be read ({error})") from error


def text_of(path: Path, content: bytes, encoding: str | None) -> str:
    if encoding is None:
        # A byte-order mark, then each in turn. A statistical guess can garble valid UTF-8.
        found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).original_encoding
        is_windows = found == "windows-1252" and not _UTF8_SIGN.search(content)
        encoding = found if found and (is_windows or found.startswith("utf-")) else "utf-8"
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        cause = f"this is not {encoding}; mend it, or name its encoding, as in --encoding cp1252"
        raise BadInput(f"{path}, row {row}: {cause}") from error
    except (LookupError, UnicodeError) as error:
        raise BadInput(f"--encoding {encoding}: there is no such text encoding") from error
