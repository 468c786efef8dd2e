"""Structured logs: JSON lines in rotated files."""

import logging
import logging.handlers
import sys

import structlog

from . import paths

FILE_BYTES = 5 << 20


def configure_logs(level: str, to_stderr: bool) -> None:
    paths.private_folder(paths.folder("logs"))
    logging.raiseExceptions = False  # a full disk must not cost more than the log line
    stamps: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]

    def add_handler(handler: logging.Handler, renderer: structlog.typing.Processor) -> None:
        processors = [structlog.stdlib.ProcessorFormatter.remove_processors_meta, renderer]
        handler.setFormatter(
            structlog.stdlib.ProcessorFormatter(processors=processors, foreign_pre_chain=stamps)
        )
        logging.root.addHandler(handler)

    add_handler(
        logging.handlers.RotatingFileHandler(paths.log_path(), "a", FILE_BYTES, paths.OLD_LOGS_KEPT, "utf-8"),
        structlog.processors.JSONRenderer(),
    )
    if to_stderr:
        add_handler(logging.StreamHandler(), structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty()))
    # Libraries log URLs and headers below this level, and those carry tokens.
    logging.root.setLevel(logging.WARNING)
    own = logging.getLogger("backline")
    own.setLevel(level.upper())
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: own,
        cache_logger_on_first_use=True,
    )
