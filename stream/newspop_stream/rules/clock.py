"""Rules 4 and 5: what time it is, and which times in a payload to believe."""

from collections.abc import Collection, Mapping

from newspop_stream.times import MINUTE

CLOCK_SKEW = 5 * MINUTE


def believed_time(claimed: int | None, arrival: int) -> int:
    """The time that a message gives, or its arrival if it gives none, or one in the future."""
    return arrival if claimed is None or claimed > arrival + CLOCK_SKEW else claimed


def least_time(times: Mapping[str, int], partitions: Collection[str]) -> int:
    """How far all these partitions have been read. One that has not been read yet holds it at 0."""
    return min((times.get(partition, 0) for partition in partitions), default=0)
