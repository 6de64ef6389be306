"""The options that commands share."""

from newspop.cli.options.building import option, section, setting, stacked
from newspop.cli.options.cluster import kafka, optional_kafka
from newspop.cli.options.common import (
    as_json,
    board,
    files,
    freeze,
    grace,
    group,
    horizon,
    link_rules,
    links,
    location,
    log_format,
    matching,
    model,
    out,
    post_model,
    prefix,
    read_model,
    redis,
    report,
    rules,
    strict,
    window,
)
from newspop.cli.options.events import dates, file_options, inputs, mapping
from newspop.cli.options.feeds import Sources, sources
from newspop.cli.options.http import web
from newspop.cli.options.recipes import jobs, lexicon, models, recipe_settings, seed
from newspop.cli.options.values import Number, existing_file, listen_address, read_moment

__all__ = [
    "Number", "Sources", "as_json", "board", "dates", "existing_file", "file_options", "files", "freeze", "grace",
    "group", "horizon", "inputs", "jobs", "kafka", "lexicon", "link_rules", "links", "listen_address", "location",
    "log_format", "mapping", "matching", "model", "models", "option", "optional_kafka", "out", "post_model", "prefix",
    "read_model", "read_moment", "recipe_settings", "redis", "report", "rules", "section", "seed", "setting",
    "sources", "stacked", "strict", "web", "window",
]  # fmt: skip
