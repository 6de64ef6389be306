"""One round of learning in a process of its own, so that it holds up no event loop and keeps no memory."""

import asyncio
import json
import os
import signal
import sys
from typing import NamedTuple

from newspop_stream.errors import NewspopError
from newspop_stream.learning.learner import Learner
from newspop_stream.stores.redis.store import open_redis

_NICENESS = 10
_LIMIT_SECONDS = 3600


class LearnerJob(NamedTuple):
    redis: str
    prefix: str
    horizon: int
    frozen: bool


async def learn_in_process(job: LearnerJob) -> None:
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stderr=pipe, env=os.environ | one_thread
    )
    try:
        # The URL may hold a password, which other users could read on a command line.
        _, complaint = await asyncio.wait_for(process.communicate(json.dumps(job).encode()), _LIMIT_SECONDS)
    except TimeoutError:
        raise NewspopError("the round took over an hour") from None
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode != 0:
        raise NewspopError(complaint.decode(errors="replace").strip() or f"exit status {process.returncode}")


async def _learn(job: LearnerJob) -> None:
    async with open_redis(job.redis, job.prefix) as store:
        await Learner(store, job.horizon, job.frozen).learn()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too, but it is for the worker to end us.
    os.nice(_NICENESS)
    try:
        asyncio.run(_learn(LearnerJob(*json.load(sys.stdin))))
    except NewspopError as error:
        sys.exit(str(error))
