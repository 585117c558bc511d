# One recipe for every image. EXTRAS picks what goes in:
#   cpu                      both services and the migrations; no torch
#   train-criteria           the criteria trainer; no torch
#   cpu,train                the photos trainer
#   gpu  and  gpu,train      the photos service and trainer on a GPU
# TORCH_INDEX is the address of PyTorch's CPU builds, which spare `cpu,train` 4 GB of GPU libraries.
FROM python:3.11-slim-bookworm AS server
WORKDIR /source
# The dependencies come first, under an empty project, so that an edit does not fetch them again.
COPY pyproject.toml deploy/constraints.txt ./
RUN python -m venv /opt/palate && touch README.md LICENSE
RUN /opt/palate/bin/pip install --no-cache-dir -c constraints.txt ".[server]"

# Compiles numba's kernels, once for all the images. That takes a training, and so its libraries.
FROM server AS kernels
RUN /opt/palate/bin/pip install --no-cache-dir -c constraints.txt ".[train-criteria]"
COPY shared shared
COPY services services
RUN /opt/palate/bin/pip install --no-cache-dir --no-deps --force-reinstall .
RUN PALATE_KERNELS_FOLDER=/opt/kernels /opt/palate/bin/python -m palate_cli.precompiling

FROM server AS build
ARG EXTRAS=cpu
ARG TORCH_INDEX=
RUN [ -z "$TORCH_INDEX" ] || /opt/palate/bin/pip install --no-cache-dir --no-deps -c constraints.txt -i "$TORCH_INDEX" torch torchvision
RUN /opt/palate/bin/pip install --no-cache-dir -c constraints.txt ".[${EXTRAS}]"
COPY README.md LICENSE ./
COPY shared shared
COPY services services
RUN /opt/palate/bin/pip install --no-cache-dir --no-deps --force-reinstall .

# Whatever line ends and modes the checkout has.
FROM server AS scripts
COPY deploy/scripts /opt/scripts
RUN sed -i 's/\r$//' /opt/scripts/* && chmod -R a+rx /opt/scripts

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home palate && install -d -o palate /secrets /models
COPY --from=build /opt/palate /opt/palate
COPY --from=kernels /opt/kernels /opt/kernels
COPY --from=scripts /opt/scripts /opt/scripts
ENV PATH=/opt/scripts:/opt/palate/bin:$PATH \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    HF_HOME=/tmp/models \
    PALATE_KERNELS_FOLDER=/opt/kernels \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/palate
ENTRYPOINT ["sh", "/opt/scripts/with-secrets.sh"]
CMD ["palate", "--help"]
