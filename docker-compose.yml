name: palate

# Docker's default never rotates, and the logs share a disk with the database.
x-logging: &logging
  driver: json-file
  options: {max-size: 20m, max-file: "5"}

x-palate: &palate
  build: &build
    context: .
    dockerfile: deploy/Dockerfile
    args: {EXTRAS: cpu}
  environment: &environment
    PALATE_DATABASE_URL: postgresql://palate@postgres:5432/palate
    PALATE_STORE_URL: s3://palate
    PALATE_CRITERIA_URL: http://criteria:8002
    PALATE_PUBLIC_URL: ${PALATE_PUBLIC_URL:-}
    PALATE_VIEW_DAYS: ${PALATE_VIEW_DAYS:-}
    PALATE_TEACHER_PHOTOS: ${PALATE_TEACHER_PHOTOS:-}
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_REGION: us-east-1
    SECRETS_FOLDER: /secrets
  volumes: [&secrets "secrets:/secrets:ro"]
  networks: [default, storage]
  init: true
  logging: *logging
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-trainer: &trainer
  <<: *palate
  build: {<<: *build, args: {EXTRAS: "cpu,train", TORCH_INDEX: "${PALATE_TORCH_INDEX:-}"}}
  environment: &training
    <<: *environment
    FILES_FOLDER: /files
    NEVER_GENERATE: ${PALATE_FILES:-}
    RATINGS_OPTIONS: ${PALATE_RATINGS_OPTIONS:-}
    EVENTS_OPTIONS: ${PALATE_EVENTS_OPTIONS:-}
    PHOTOS_OPTIONS: ${PALATE_PHOTOS_OPTIONS:-}
    ITEMS_OPTIONS: ${PALATE_ITEMS_OPTIONS:-}
    HF_HOME: /models
    LOCKS_FOLDER: /models
    # In a container, AWS_* lead to SeaweedFS. Yours are for photos at s3:// addresses.
    PALATE_DOWNLOAD_S3_REGION: ${AWS_REGION:-us-east-1}
    PALATE_DOWNLOAD_S3_ENDPOINT: ${AWS_ENDPOINT_URL:-}
    PALATE_DOWNLOAD_S3_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    PALATE_DOWNLOAD_S3_SECRET: ${AWS_SECRET_ACCESS_KEY:-}
    PALATE_DOWNLOAD_S3_TOKEN: ${AWS_SESSION_TOKEN:-}
  volumes:
    - *secrets
    - models:/models
    - type: bind
      source: ${PALATE_FILES:-./deploy/data}
      target: /files
      read_only: true
      # A mistyped folder is an error, and not an empty one.
      bind: {create_host_path: false}
  group_add: ["${PALATE_FILES_GID:-1000}"]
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
    networks: [storage]
    logging: *logging
    stop_grace_period: 30s
    healthcheck: {<<: *health, test: [CMD, pg_isready, -h, 127.0.0.1, -U, palate]}
    depends_on: &after-secrets
      secrets: {condition: service_completed_successfully}
    restart: unless-stopped

  seaweedfs:
    # In 4.16, two create-only puts could both win; keep to a later release.
    image: chrislusf/seaweedfs:4.18
    # Only S3 leaves the container. Its gRPC port asks for no key, hence the private network.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -master.volumeSizeLimitMB=1024
      - -master.telemetry=false
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.config=/secrets/s3.json
    volumes: [*secrets, "objects:/data"]
    networks: [storage]
    logging: *logging
    # It takes longer than Docker's ten seconds to close.
    stop_grace_period: 60s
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
    command: sh /opt/scripts/import-and-train.sh criteria ratings

  photos-trainer:
    <<: *trainer
    command: sh /opt/scripts/import-and-train.sh photos photos

  scheduler:
    <<: *trainer
    command: [sh, /opt/scripts/nightly.sh]
    environment:
      <<: *training
      TRAIN_AT: ${PALATE_TRAIN_AT:-03:00}
    restart: unless-stopped

  criteria: &service
    <<: *palate
    command: [palate, criteria, serve, --host, 0.0.0.0, --port, "8002"]
    ports: ["127.0.0.1:8002:8002"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8002/readyz?or_untrained=true')"]
    # A service does not wait for its trainer: it serves the last model, and then the new one.
    depends_on:
      migrate: {condition: service_completed_successfully}
    restart: unless-stopped

  photos:
    <<: *service
    command: [palate, photos, serve, --host, 0.0.0.0, --port, "8001"]
    ports: ["127.0.0.1:8001:8001"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8001/readyz?or_untrained=true')"]

networks:
  storage: {internal: true}

volumes:
  models:
  secrets:
  postgres:
  objects:
