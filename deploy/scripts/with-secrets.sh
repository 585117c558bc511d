#!/bin/sh
# Runs a command with the secrets that Compose generated, where there are any.
set -ea
if [ -f "${SECRETS_FOLDER:-}/palate.env" ]; then . "$SECRETS_FOLDER/palate.env"; fi
exec "$@"
