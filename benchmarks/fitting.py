"""Have the worker's own learner fit a model from scratch, and see that it did."""

import asyncio
import subprocess
import sys
from functools import cache
from itertools import cycle, islice

import msgspec
import psutil

from benchmarks.throughput import cpu_seconds
from newspop_models.training.schedule import WINDOW
from newspop_stream.stores.protocol import Commit
from newspop_stream.stores.redis.store import open_redis
from newspop_stream.times import wall_time

_IMPORTS = "import time, newspop_stream.learning.process, newspop_models.training.rounds; print(time.process_time())"


@cache
def _seconds_to_import():
    return float(subprocess.check_output([sys.executable, "-c", _IMPORTS]))


class Fitting:
    def __init__(self, stage):
        self._stage, self._version = stage, stage.stat("model:version")
        self._worker = psutil.Process(stage.processes[0].pid)

    @staticmethod
    def size(rig):
        return rig.size(WINDOW, least=3000)

    def begin(self):
        """As if these items had just settled."""
        asyncio.run(self._queue())

    def begin_and_pass_imports(self):
        importing = _seconds_to_import()
        self.begin()
        self._stage.wait_for(lambda: any(cpu_seconds(child) > importing for child in self._worker.children()))

    def is_done(self):
        return self._stage.stat("model:version") > self._version

    def is_in_use(self):
        return f"using version {self._version + 1} " in self._stage.log.read_text()

    def wait_until_done(self):
        self._stage.wait_for(self.is_done, seconds=600)

    async def _queue(self):
        stage = self._stage
        documents = list(islice(cycle(map(msgspec.json.encode, stage.rig.examples)), self.size(stage.rig)))
        async with open_redis(stage.redis_url, stage.prefix) as store:
            await store.commit(Commit(0, wall_time(), examples=documents, stats={"examples": len(documents)}))
