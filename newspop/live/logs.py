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
