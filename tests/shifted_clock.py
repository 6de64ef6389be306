"""Run a newspop command whose wall time another process can move, so that days pass at once."""

import mmap
import sys
import time
from pathlib import Path

_real_time_ns = time.time_ns


class ShiftedClock:
    """A wall clock that is wrong. If the time `really_passes`, the uptime and Redis's time move too."""

    def __init__(self, path, really_passes=False):
        self._really_passes = really_passes
        self._path = Path(path)
        if not self._path.exists():
            self._path.write_bytes(bytes(8))
        with self._path.open("r+b") as file:
            self._shift = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")

    def set(self, milliseconds):
        self._shift[0] = milliseconds * 1_000_000 - _real_time_ns()

    def time_ns(self):
        return _real_time_ns() + self._shift[0]

    def command(self, *arguments):
        return [sys.executable, "-P", __file__, self._path, str(self._really_passes), *arguments]

    def install(self):
        time.time_ns = self.time_ns
        time.time = lambda: self.time_ns() / 1e9
        if self._really_passes:
            from newspop_stream.stores.redis.store import RedisStore

            async def redis_time(store):
                return self.time_ns() // 1_000_000

            time.clock_gettime_ns = lambda clock: self.time_ns()
            RedisStore.wall_time = redis_time


if __name__ == "__main__":
    ShiftedClock(sys.argv.pop(1), really_passes=sys.argv.pop(1) == "True").install()
    from newspop.cli import main

    main()
