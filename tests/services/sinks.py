"""Run sources in the test's own process."""

import asyncio
import json

from newspop.sinks.protocol import Checkpoint
from newspop.sinks.tables import apply_changes
from newspop.sources.protocol import run_sources
from newspop.tasks import together


class ListSink:
    def __init__(self):
        self.messages, self.checkpoints, self.tables = [], {}, {}

    async def send(self, messages, checkpoint=None):
        self.messages += messages
        if messages and checkpoint:
            self.checkpoints[checkpoint.source] = json.loads(json.dumps(checkpoint.state))
            apply_changes(self.tables.setdefault(checkpoint.source, {}), json.loads(json.dumps(checkpoint.changes)))

    async def resume(self, source):
        return self.checkpoints.get(source)

    async def restore(self, source):
        return Checkpoint(source, self.checkpoints.get(source), dict(self.tables.get(source, {})))


class Reports:
    """Its `publish` keeps the latest checks, by name."""

    def __init__(self):
        self.checks = {}

    async def publish(self, process, report):
        self.checks = {check.name: check for check in report.checks}

    def failures(self):
        return {name: check.failure for name, check in self.checks.items() if check.failure}

    def working(self):
        return {name for name, check in self.checks.items() if check.last_success and not check.failure}


def collect_until(sources, sink, condition, publish=None):
    async def wait():
        async with asyncio.timeout(30):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.005)

    asyncio.run(together(wait(), meanwhile=[run_sources(sources, sink, publish=publish)]))
