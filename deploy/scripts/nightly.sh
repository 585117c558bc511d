#!/bin/sh
# Each day at $TRAIN_AT in UTC, or never if it is `off`: import, train and prune.
set -u
if [ "$TRAIN_AT" = off ]; then exec sleep infinity; fi
. "$(dirname "$0")/stoppable.sh"
day=86400
at=$(date -u -d "1970-01-01 $TRAIN_AT" +%s) || {
  echo "PALATE_TRAIN_AT must be a time such as 03:00, or off." >&2
  exit 1
}
export NEVER_GENERATE=yes
train="sh $(dirname "$0")/import-and-train.sh"

while stoppable sleep $((day - ($(date +%s) - at) % day)); do
  # A step that fails has said why, and leaves the served version in place.
  stoppable $train criteria ratings
  stoppable $train photos photos
  stoppable palate prune --keep 3
done
