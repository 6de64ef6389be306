"""The worker as a process: its event loop, signals and logs."""

import gc
import logging

import uvloop

from newspop.signals import until_signalled
from newspop_stream.kafka.worker import Source, Worker
from newspop_stream.learning.process import Job
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.redis import open_redis

# A batch makes tens of thousands of short-lived objects; the default of 700 would sweep them over and over.
_ALLOCATIONS_PER_COLLECTION = 100_000


def serve(source: Source, job: Job, rules: Rules, seed: bytes | None) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("newspop_stream").setLevel(logging.INFO)
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)

    async def work() -> None:
        with until_signalled():
            async with open_redis(job.redis, job.prefix) as store:
                await Worker(source, store, job, rules, seed).run()

    uvloop.run(work())
