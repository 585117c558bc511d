"""Which of a file's columns are criteria."""

import re
import shlex

from palate import limits
from palate.errors import BadInput
from palate.files.columns import ALIASES, LEFT_OUT, spelling
from palate.files.table import Table
from palate_criteria.storage.schema import Schema

# Whole words of a header, and of one in camel case.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OF_AN_ID = {"id", "uid", "uuid", "unnamed"}
_OF_A_FACT = re.compile(
    ".*(count|size|level)s?|number|num|no|index|tier|range|quantity|qty|many|avg|average|votes"
    "|visits|guests|covers|people|persons|party|adults|children|pax|seats|nights"
    "|age|year|month|week|weekday|day|hour"
)


def criterion_columns(
    table: Table, asked: list[str] | None, recorded: Schema | None, first_count: int | None
) -> dict[str, int | None]:
    """Each criterion's column or None, in the recorded order and then any that `asked` adds."""
    known = {spelling(name): name for name in recorded.criteria} if recorded else {}
    spare = [(spelling(name), name, at) for name, at in table.spare_columns()]
    if asked is None:
        found = _numeric(table, known, recorded)
    else:
        found = [spelling(name) for name in asked if name != LEFT_OUT]
    columns: dict[str, tuple[str, int]] = {}
    for key in dict.fromkeys([*known, *found]):
        own = [(name.lower(), at) for spelt, name, at in spare if spelt == key]
        if len(own) > 1:
            raise BadInput(f"{table.path}: the column {own[0][0]!r} appears twice")
        if own:
            columns[key] = own[0]
        elif key in found:
            others = ", ".join(name for _, name, _ in spare) or "no other column"
            raise BadInput(f"{table.path}: --criteria names {key!r}, but the file has {others}")
    names = [name for name, _ in columns.values()]
    if recorded:
        _check_against(table, recorded, first_count or 0, names, may_add=asked is not None)
    ordered = known | {key: name for key, (name, _) in columns.items() if key not in known}
    if len(ordered) > limits.CRITERIA:
        raise BadInput(
            f"{table.path}: {len(ordered)} columns of criterion ratings were found beside the "
            f"overall one; there may be at most {limits.CRITERIA}"
        )
    if clash := set(names) & {*table.roles, "date"}:
        raise BadInput(f"{table.path}: a criterion cannot be called {clash.pop()!r}; rename it")
    return {name: columns[key][1] if key in columns else None for key, name in ordered.items()}


def _numeric(table: Table, known: dict[str, str], recorded: Schema | None) -> list[str]:
    """The spellings of the columns that hold ratings and are not yet recorded."""
    settled = {*known, *(spelling(name) for _, name in recorded.dropped)} if recorded else set()
    sure, doubtful = list[str](), list[str]()
    for name, at in table.spare_columns():
        words = {word.lower() for word in _WORD.findall(name)}
        if spelling(name) in settled or words & _OF_AN_ID or not table.holds_ratings(at):
            continue
        is_doubtful = (
            any(map(_OF_A_FACT.fullmatch, words)) or spelling(name) in ALIASES["overall"].split()
        )
        (doubtful if is_doubtful else sure).append(name)
    if doubtful and not recorded:
        raise BadInput(
            f"{table.path}: {', '.join(doubtful)} may be no criterion. List those that are, as in "
            f"--criteria {shlex.quote(','.join(sure) or LEFT_OUT)}"
        )
    return list(map(spelling, sure))


def _check_against(
    table: Table, recorded: Schema, first_count: int, names: list[str], may_add: bool
) -> None:
    """Refuse a file with only some of the first criteria, or with new ones unless `may_add`."""
    slots = dict(zip(map(spelling, recorded.criteria), recorded.slots[1:], strict=True))
    given = set(map(spelling, names))
    lacks_one = given and any(key not in given for key in slots if slots[key] <= first_count)
    if lacks_one or not (may_add or given <= slots.keys()):
        raise BadInput(
            f"{table.path}: earlier imports recorded the criteria "
            f"{', '.join(recorded.criteria) or '(none)'}; this one has {', '.join(names)}. "
            "--criteria picks among a file's columns, and adds any that are new"
        )
