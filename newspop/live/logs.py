"""The logs of the commands that keep running. They go to standard error."""

import logging


def configure(log_format: str) -> None:
    handler = logging.StreamHandler()
    if log_format == "json":
        from pythonjsonlogger.json import JsonFormatter

        names = {"levelname": "level", "name": "logger"}
        handler.setFormatter(JsonFormatter(["levelname", "name", "message"], rename_fields=names, timestamp="time"))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for ours in ("newspop", "newspop_stream"):
        logging.getLogger(ours).setLevel(logging.INFO)
    logging.getLogger("newspop_stream.kafka.faust_internals").setLevel(logging.WARNING)


def silence_libraries() -> None:
    """From now on, only our own messages are logged. Faust and asyncio complain at length when Faust is cut short."""
    for handler in logging.getLogger().handlers:
        handler.addFilter(lambda record: record.name.startswith("newspop") and "faust" not in record.name)
