"""Spellings of a city, tag or chain that probably mean one thing, but do not match.

Each rule works out from a spelling what its shortened forms would be, and looks those up. No two
spellings are compared, so the time grows in step with their number.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from palate.files.report import LookAlikes
from palate.text import folded

# For each detail, the words that people add or leave out.
_OPTIONAL_WORDS = {"city": {"city", "ciudad", "cd"}, "tags": {"and"}, "chain": {"the", "and"}}
# Shorter names that differ by one letter are often different names.
_SHORTEST_WITH_TYPO = 8
_SHORTEST_PLURAL = 4
_LONGEST_COMPARED = 60
_APOSTROPHES = re.compile("['’`]")


def find_look_alikes(
    items: Collection[Mapping[str, Any]], imported: Collection[Mapping[str, Any]]
) -> list[LookAlikes]:
    """The groups among all `items` in which an `imported` row has a part, largest first."""
    found = []
    for detail in _OPTIONAL_WORDS:
        in_file = set(map(folded, _spellings(imported, detail)))
        if not in_file:
            continue
        counts: Counter[str] = Counter()
        spelt: dict[str, str] = {}
        for spelling, count in Counter(_spellings(items, detail)).most_common():
            counts[folded(spelling)] += count
            spelt.setdefault(folded(spelling), spelling)
        for group in _groups([name for name, _ in counts.most_common()], detail):
            if not in_file.isdisjoint(group):
                found.append(LookAlikes(detail, {spelt[name]: counts[name] for name in group}))
    return sorted(found, key=lambda group: -sum(group.spellings.values()))


def _spellings(items: Iterable[Mapping[str, Any]], detail: str) -> Iterator[str]:
    for item in items:
        value = item.get(detail) or []
        yield from [value] if isinstance(value, str) else value


def _groups(names: list[str], detail: str) -> list[list[str]]:
    """The groups of names that look alike. `names`, and each group, start with the commonest."""
    words = {name: _words(name) for name in names if len(name) <= _LONGEST_COMPARED}
    known = {"".join(own) for own in words.values() if own}
    # The letters of each short form, and of the commonest name that it may stand for.
    longer: dict[str, str] = {}
    for own in words.values():
        letters = "".join(own)
        for short in _shortened(own, detail):
            if short in known and len(short) < len(letters):
                longer.setdefault(short, letters)
    groups = defaultdict(list)
    for name, own in words.items():
        letters = "".join(own)
        while letters in longer:
            letters = longer[letters]
        groups[letters or name].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _words(name: str) -> list[str]:
    """The name's words, without punctuation."""
    joined = _APOSTROPHES.sub("", name)
    return "".join(" " if unicodedata.category(c).startswith("P") else c for c in joined).split()


def _shortened(words: list[str], detail: str) -> Iterator[str]:
    """The ways in which people may shorten a name, each without spaces."""
    letters = "".join(words)
    yield "".join(word for word in words if word not in _OPTIONAL_WORDS[detail])
    if len(letters) >= _SHORTEST_WITH_TYPO:
        yield from (letters[:at] + letters[at + 1 :] for at, c in enumerate(letters) if c.isalpha())
    if detail != "city" and len(letters) >= _SHORTEST_PLURAL:
        yield letters.removesuffix("s")
    if detail != "tags" and len(words) > 1 and letters.isalpha():
        yield "".join(word[0] for word in words)  # slp, kfc
        for at, word in enumerate(words):  # cd victoria, st louis
            yield "".join([*words[:at], word[0], word[-1], *words[at + 1 :]])
