#!/bin/sh
# Usage: import-and-train.sh SERVICE TABLE
# Imports TABLE.*, items.* and for criteria events.* from $FILES_FOLDER, each with the options in
# $RATINGS_OPTIONS or the like, and trains if anything has changed. A failed import is recorded for
# `palate status` and the metrics, and the rest goes on. With no files and no rows it imports the
# generated town, unless $NEVER_GENERATE is set.
set -eu
. "$(dirname "$0")/stoppable.sh"
service=$1
table=$2
failed=0

# Usage: fail TABLE CAUSE. A cause that the import itself recorded is kept.
fail() {
  failed=1
  palate "$service" mark-import "$1" --failed "$2" || true
}

files_of() {
  find "$folder/" -maxdepth 1 -regextype egrep \
    -iregex ".*/$1\.((csv|tsv|jsonl?|ndjson)(\.gz|\.zip)?|xlsx?|ods|parquet|inter|zip)"
}

# Usage: run_import COMMAND FILE OPTIONS. The options are read as a shell would, so that they may
# hold quotes.
run_import() {
  eval "exec palate \"\$service\" \"\$1\" \"\$2\" $3"
}

# Usage: import_table TABLE COMMAND OPTIONS
import_table() {
  file=$(files_of "$1")
  if [ -z "$file" ]; then return; fi
  if [ "$(echo "$file" | wc -l)" -gt 1 ]; then
    cause="There are several $1 files; keep one: $(echo "$file" | tr '\n' ' ')"
    echo "$cause" >&2
    fail "$1" "$cause"
    return
  fi
  stoppable run_import "$2" "$file" "$3" ||
    fail "$1" "The import of $file ended with status $?. It may have a wrong option, or have been killed"
}

count_rows() {
  found=$(palate status --json)
  echo "$found" | python -c "import json, sys
rows = json.load(sys.stdin)['$service']['rows']
print(rows['$table'] + rows.get('events', 0))"
}

# The night may come while the first training runs, and two would need twice the memory.
if [ -n "${LOCKS_FOLDER:-}" ]; then
  exec 9>"$LOCKS_FOLDER/$service.lock"
  stoppable flock 9
fi

folder=$FILES_FOLDER
if [ ! -r "$folder" ] || [ ! -x "$folder" ]; then
  cause="The mounted folder cannot be read by user $(id -u). Set PALATE_FILES_GID to its \
group, $(stat -c %g "$folder"), and let that group read it; or run chmod -R a+rX on it."
  echo "$cause" >&2
  fail "$table" "$cause"
  folder=$(mktemp -d)
fi
rows=$(count_rows) # on a line of its own, so that a failure stops the script
if [ "$rows$failed" = 00 ] && [ -z "${NEVER_GENERATE:-}$(ls "$folder" | grep -v '^README.md$')" ]; then
  echo "No files are mounted, so the diners, ratings and photos are all generated." >&2
  folder=$(mktemp -d)
  stoppable palate generate "$folder"
fi

if [ "$service" = criteria ]; then
  files=$(files_of ratings)$(files_of events)
else
  files=$(files_of photos)
fi
if [ "$rows" = 0 ] && [ -z "$files" ]; then
  echo "There is no $table.csv or the like in the mounted folder, so $service is not trained." >&2
  exit $failed
fi
if [ "$service" = criteria ]; then
  import_table ratings import "${RATINGS_OPTIONS:-}"
  import_table events import-events "${EVENTS_OPTIONS:-}"
else
  import_table photos import "${PHOTOS_OPTIONS:-}"
fi
import_table items import-items "${ITEMS_OPTIONS:-}"
stoppable palate "$service" train --if-changed
exit $failed
