import asyncio

from newspop.live.playback import Playback
from newspop.live.synthetic import synthetic_events
from newspop_stream.engine.engine import Engine
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import Replay
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.times import DAY

START = 1_700_000_000_000


def test_a_fast_forward_lets_requests_through_and_is_left_out_of_the_rate():
    async def scenario():
        playback = Playback(Replay(Engine(MemoryStore(), Rules())), synthetic_events(START, seed=1), frozen=True)
        status = playback.backend("Made up.").status
        request = asyncio.create_task(status())
        async for _ in playback.play(START + DAY, START + DAY, speed=600):
            pass
        assert request.done()
        return (await status()).as_json()

    report = asyncio.run(scenario())
    assert (report["counts"]["news"] > 0, report["events_per_second"]) == (True, 0)
    assert (report["healthy"], report["warnings"]) == (True, [])
