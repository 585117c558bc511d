# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  photos-trainer: &gpu
    build: {args: {EXTRAS: "gpu,train", TORCH_INDEX: ""}}
    environment: {PALATE_DEVICE: cuda}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
  scheduler: *gpu
  photos:
    <<: *gpu
    build: {args: {EXTRAS: gpu}}
