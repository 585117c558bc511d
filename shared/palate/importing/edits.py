"""What people have changed in a photo or an item, kept apart so that no import undoes it.

An import applies the fields that differ from what the last import said of that row. A field that
nobody has edited still holds what was said, so only an edited field needs it remembered.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from palate.importing.ledger import short_hash


class Edit(NamedTuple):
    """A field's value as a person set it.

    `imported` has the hash of what the last import said, or of the value that the edit replaced
    where none has said anything. One migrated from revision 0008 has several, any of which it was.
    """

    value: Any
    imported: list[int]
    made_at: float


# By the field's name.
Edits = dict[str, Edit]
Fields = Mapping[str, Any]


def edits_from(stored: Mapping[str, Iterable[Any]]) -> Edits:
    """Decode edits from the JSON that a table holds."""
    return {name: Edit._make(parts) for name, parts in stored.items()}


def field_hash(name: str, value: Any) -> int:
    """A hash of a field's name and value, which is the same for 2 and 2.0."""
    return short_hash([name, float(value) if type(value) is int else value])


def after_changes(edits: Edits, before: Fields, given: Fields, made_at: float) -> Edits:
    """The edits once a person has set the `given` fields of a row that held `before`."""
    later = dict(edits)
    for name, value in given.items():
        if value != before[name]:
            imported = edits[name].imported if name in edits else [field_hash(name, before[name])]
            later[name] = Edit(value, imported, made_at)
    return later


def after_import(edits: Edits, given: Fields, started_at: float) -> tuple[dict[str, Any], Edits]:
    """The values to store for an imported row, and the edits that still stand.

    An edit gives way only to a field that has changed in the file, and not if it was made after
    the import started.
    """
    standing = {name: edit for name, edit in edits.items() if name not in given}
    for name in edits.keys() & given.keys():
        edit, said = edits[name], field_hash(name, given[name])
        if said in edit.imported or edit.made_at > started_at:
            standing[name] = edit._replace(imported=[said])
    return {**given, **{name: edit.value for name, edit in standing.items()}}, standing
