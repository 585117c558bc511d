# One recipe for every image. EXTRAS picks what goes in:
#   cpu                      both services and the migrations; no torch
#   train-criteria           the criteria trainer; no torch
#   cpu,train                the photos trainer
#   gpu  and  gpu,train      the photos service and trainer on a GPU
FROM python:3.11-slim-bookworm AS build
ARG EXTRAS=cpu
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY shared shared
COPY services services
RUN python -m venv /opt/palate && /opt/palate/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home palate && install -d -o palate /secrets
COPY --from=build /opt/palate /opt/palate
COPY deploy/scripts /opt/scripts
ENV PATH=/opt/palate/bin:$PATH \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    HF_HOME=/tmp/models \
    NUMBA_CACHE_DIR=/tmp/kernels \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/palate
ENTRYPOINT ["sh", "/opt/scripts/with-secrets.sh"]
CMD ["palate", "--help"]
