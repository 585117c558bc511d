#!/bin/sh
# Runs a command with the secrets that Compose generated, where there are any. A variable that is
# already set is kept, so that the database or the bucket may be elsewhere.
set -e
if [ -f "${SECRETS_FOLDER:-}/palate.env" ]; then
  while IFS== read -r name value; do
    if [ -z "$(printenv "$name")" ]; then export "$name=$value"; fi
  done <"$SECRETS_FOLDER/palate.env"
fi
exec "$@"
