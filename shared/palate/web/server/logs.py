"""Logs as JSON lines on stderr."""

import logging
import sys

import orjson
import structlog


def log_as_json() -> None:
    fields: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(key="time"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*fields, structlog.processors.JSONRenderer(orjson.dumps)],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
    )
    handler = logging.StreamHandler()
    formatter = structlog.stdlib.ProcessorFormatter(
        structlog.processors.JSONRenderer(), foreign_pre_chain=fields
    )
    handler.setFormatter(formatter)
    logging.getLogger().addHandler(handler)
    logging.getLogger("uvicorn").setLevel(logging.INFO)
    logging.getLogger("uvicorn.access").disabled = True  # its URLs hold user ids and signatures
