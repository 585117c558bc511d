name: palate

x-palate: &palate
  build: &build
    context: .
    dockerfile: deploy/Dockerfile
    args: {EXTRAS: cpu}
  environment:
    PALATE_DATABASE_URL: postgresql://palate@postgres:5432/palate
    PALATE_STORE_URL: s3://palate
    PALATE_CRITERIA_URL: http://criteria:8002
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_REGION: us-east-1
    SECRETS_FOLDER: /secrets
    FILES_FOLDER: /files
  volumes: [&secrets "secrets:/secrets:ro"]
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-trainer: &trainer
  <<: *palate
  volumes: [*secrets, "${PALATE_FILES:-./deploy/data}:/files:ro"]
  depends_on:
    migrate: {condition: service_completed_successfully}

x-health: &health
  interval: 3s
  timeout: 5s
  start_period: 3m

services:
  secrets:
    <<: *palate
    command: [sh, /opt/scripts/make-secrets.sh]
    volumes: ["secrets:/secrets"]

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: palate
      POSTGRES_PASSWORD_FILE: /secrets/postgres
    volumes: [*secrets, "postgres:/var/lib/postgresql"]
    healthcheck: {<<: *health, test: [CMD, pg_isready, -h, 127.0.0.1, -U, palate]}
    depends_on: &after-secrets
      secrets: {condition: service_completed_successfully}
    restart: unless-stopped

  seaweedfs:
    # In 4.16, two create-only puts could both win; keep to a later release.
    image: chrislusf/seaweedfs:4.18
    # Only the S3 port asks for a key, so only it leaves the container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -volume.max=0
      - -master.volumeSizeLimitMB=1024
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.config=/secrets/s3.json
    volumes: [*secrets, "objects:/data"]
    healthcheck: {<<: *health, test: [CMD, wget, -qO-, "http://127.0.0.1:8333/healthz"]}
    depends_on: *after-secrets
    restart: unless-stopped

  migrate:
    <<: *palate
    command: [palate, migrate]
    depends_on:
      postgres: {condition: service_healthy}
      seaweedfs: {condition: service_healthy}

  criteria-trainer:
    <<: *trainer
    build: {<<: *build, args: {EXTRAS: train-criteria}}
    command: sh /opt/scripts/import-and-train.sh criteria ratings ${PALATE_RATINGS_OPTIONS:-}

  photos-trainer:
    <<: *trainer
    build: {<<: *build, args: {EXTRAS: "cpu,train"}}
    command: sh /opt/scripts/import-and-train.sh photos photos ${PALATE_PHOTOS_OPTIONS:-}

  criteria: &service
    <<: *palate
    command: [palate, criteria, serve, --host, 0.0.0.0, --port, "8002"]
    ports: ["127.0.0.1:8002:8002"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8002/readyz')"]
    # A service does not wait for its trainer: it serves the last model, and then the new one.
    depends_on:
      migrate: {condition: service_completed_successfully}
    stop_grace_period: 30s
    restart: unless-stopped

  photos:
    <<: *service
    command: [palate, photos, serve, --host, 0.0.0.0, --port, "8001"]
    ports: ["127.0.0.1:8001:8001"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8001/readyz')"]

volumes:
  secrets:
  postgres:
  objects:
