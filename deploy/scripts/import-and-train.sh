#!/bin/sh
# Usage: import-and-train.sh SERVICE TABLE [import options]
# Imports TABLE.*, items.* and for criteria events.* from $FILES_FOLDER, or the generated town if nothing is there.
set -eu
service=$1
table=$2
shift 2

table_in() {
  for extension in csv tsv xlsx parquet jsonl inter; do
    if [ -f "$1/$2.$extension" ]; then echo "$1/$2.$extension"; return; fi
  done
}

folder=$FILES_FOLDER
if [ -z "$(ls "$folder" | grep -v '^README.md$')" ]; then
  versions=$(palate "$service" versions)  # on a line of its own, so that a failure stops the script
  if [ "$(echo "$versions" | wc -l)" -gt 1 ]; then
    echo "No files are mounted and a model is published: nothing to do." >&2
    exit
  fi
  echo "No files are mounted, so the diners, ratings and photos are all generated." >&2
  folder=$(mktemp -d)
  palate generate "$folder"
fi

file=$(table_in "$folder" "$table")
events=
if [ "$service" = criteria ]; then events=$(table_in "$folder" events); fi
if [ -z "$file$events" ]; then
  echo "There is no $table.csv or the like in the mounted folder, so $service is not trained." >&2
  exit
fi
if [ -n "$file" ]; then palate "$service" import "$file" "$@"; fi
if [ -n "$events" ]; then palate criteria import-events "$events"; fi
items=$(table_in "$folder" items)
if [ -n "$items" ]; then palate "$service" import-items "$items"; fi
palate "$service" train
