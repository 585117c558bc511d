#!/bin/sh
# Draws this installation's passwords, once.
set -eu
cd "$SECRETS_FOLDER"
[ -f palate.env ] && exit
draw() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }
password=$(draw)
secret=$(draw)
printf %s "$password" > postgres
cat > s3.json <<END
{"identities": [{"name": "palate", "actions": ["Admin", "Read", "Write", "List"],
  "credentials": [{"accessKey": "palate", "secretKey": "$secret"}]}]}
END
printf 'PGPASSWORD=%s\nAWS_ACCESS_KEY_ID=palate\nAWS_SECRET_ACCESS_KEY=%s\n' "$password" "$secret" > draft
mv draft palate.env
