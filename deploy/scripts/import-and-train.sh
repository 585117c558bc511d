#!/bin/sh
# Usage: import-and-train.sh SERVICE TABLE [import options]
# Imports TABLE.*, items.* and for criteria events.* from $FILES_FOLDER, and trains if anything has
# changed. With no files and no rows it imports the generated town, unless $NEVER_GENERATE is set.
set -eu
service=$1
table=$2
shift 2

table_in() {
  found=$(find "$1/" -maxdepth 1 -regextype egrep \
    -iregex ".*/$2\.((csv|tsv|jsonl?|ndjson)(\.gz|\.zip)?|xlsx?|ods|parquet|inter|zip)")
  if [ "$(echo "$found" | wc -l)" -gt 1 ]; then
    echo "There are several $2 files; keep one:" $found >&2
    exit 1
  fi
  echo "$found"
}

count_rows() {
  status=$(palate status --json)
  echo "$status" | python -c "import json, sys
rows = json.load(sys.stdin)['$service']['rows']
print(rows['$table'] + rows.get('events', 0))"
}

folder=$FILES_FOLDER
if [ ! -r "$folder" ] || [ ! -x "$folder" ]; then
  echo "The mounted folder cannot be read by user $(id -u). Set PALATE_FILES_GID to its group," \
    "$(stat -c %g "$folder"), and let that group read it; or run chmod -R a+rX on it." >&2
  exit 1
fi
rows=$(count_rows)  # on a line of its own, so that a failure stops the script
if [ "$rows" = 0 ] && [ -z "${NEVER_GENERATE:-}$(ls "$folder" | grep -v '^README.md$')" ]; then
  echo "No files are mounted, so the diners, ratings and photos are all generated." >&2
  folder=$(mktemp -d)
  palate generate "$folder"
fi

file=$(table_in "$folder" "$table")
events=
if [ "$service" = criteria ]; then events=$(table_in "$folder" events); fi
items=$(table_in "$folder" items)
if [ "$rows" = 0 ] && [ -z "$file$events" ]; then
  echo "There is no $table.csv or the like in the mounted folder, so $service is not trained." >&2
  exit
fi
if [ -n "$file" ]; then palate "$service" import "$file" "$@"; fi
if [ -n "$events" ]; then palate criteria import-events "$events"; fi
if [ -n "$items" ]; then palate "$service" import-items "$items"; fi
palate "$service" train --if-changed
