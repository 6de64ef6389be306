import pytest

from newspop_stream import steady_clock
from newspop_stream.kafka import worker_clock
from newspop_stream.kafka.worker_clock import WorkerClock
from newspop_stream.times import DAY, MINUTE
from tests.stream.scenario import START


@pytest.fixture
def world(monkeypatch):
    class World:
        up = asleep = own_error = redis_error = 0
        worker = WorkerClock()

        def now(self):
            return START + self.up

        def worker_time(self, stored=START):
            self.worker.observe(self.now() + self.redis_error, stored)
            return self.worker.now()

    world = World()
    monkeypatch.setattr(steady_clock, "uptime", lambda: world.up)
    monkeypatch.setattr(steady_clock.time, "monotonic", lambda: (world.up - world.asleep) / 1000)
    monkeypatch.setattr(steady_clock, "_our_clock", steady_clock.SteadyClock())
    for module in (steady_clock, worker_clock):
        monkeypatch.setattr(module, "wall_time", lambda: world.now() + world.own_error)
    return world


def test_a_leap_ahead_is_believed_once_it_has_lasted_and_a_sleep_at_once(world):
    assert steady_clock.steady_time() == START
    world.up = world.asleep = 4 * DAY
    assert steady_clock.steady_time() == world.now()
    world.own_error = DAY
    for minutes, error in ((0, 0), (14, 0), (1, DAY)):
        world.up += minutes * MINUTE
        assert steady_clock.steady_time() == world.now() + error


@pytest.mark.parametrize("at_start", [False, True])
@pytest.mark.parametrize(("which", "error"), [("own_error", DAY), ("own_error", -DAY), ("redis_error", -DAY)])
def test_a_worker_goes_by_the_clock_that_is_right(world, which, error, at_start):
    if not at_start:
        world.worker_time()
    setattr(world, which, error)
    assert world.worker_time() == world.now()
    assert world.worker.warning()
    setattr(world, which, 0)
    assert world.worker_time() == world.now()


@pytest.mark.parametrize("stays", [False, True])
def test_a_worker_waits_while_both_clocks_have_leapt(world, stays):
    world.worker_time()
    world.own_error = world.redis_error = 4 * DAY
    assert world.worker_time() is None
    assert "has been set" in world.worker.pause()
    world.up += 15 * MINUTE
    if not stays:
        world.own_error = world.redis_error = 0
    assert world.worker_time() == world.now() + world.own_error


def test_a_worker_waits_while_the_stored_clock_is_ahead(world):
    assert world.worker_time(stored=START + DAY) is None
    assert "ahead of the present" in world.worker.pause()
