import asyncio

from newspop_stream.errors import StoreUnavailable
from newspop_stream.runtime.retry import retried


def test_an_outage_that_many_meet_is_logged_once_for_each_cause(run, caplog, prefix):
    async def outlast(cause):
        failures = [StoreUnavailable(f"{prefix} is {cause}")] * 2

        async def attempt():
            if failures:
                raise failures.pop()
            return cause

        return await retried(attempt)

    async def together():
        return await asyncio.gather(*map(outlast, ["down", "full", "down"]))

    assert run(together()) == ["down", "full", "down"]
    assert caplog.messages == [f"{prefix} is down; retrying", f"{prefix} is full; retrying"]
