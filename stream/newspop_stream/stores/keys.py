"""The name of every key in a store. In Redis each follows the prefix and a colon, as in `newspop:item:42`.

These names are a stored format, and users read some of them: see "Redis" in the reference.
"""

# Records: JSON documents that the engine reads and writes whole. Each of these is the start of a key.
ITEM = "item:"
"""Then an id: an `Item`."""
ID = "id:"
"""Then an id: the `TargetRecord` of an item that has not arrived, or has left."""
URL = "url:"
"""Then a link's key: its `TargetRecord`."""
POSTS = "posts:"
"""Then a topic: its `TopPosts`."""

# Boards: for each topic, a sorted set of ids. See `board_key`.
TOP = "top"
HOT = "hot"
RISING = "rising"
BOARDS = (TOP, HOT, RISING)
POST_TOPICS = ("post", "topics")
"""Stored as if it were a board and a topic: the topics that have posts, by their best post's score."""
TOPICS = "topics"
"""The topics that have a ranked item."""

# How far the input has been read.
META = "meta"
"""The format, the owner, the settings and the clock."""
OFFSETS = "offsets"
TIMES = "times"
"""Each partition's time. The clock is the least of them."""
LAST_RECORDS = "last-records"
DUE = "due"
"""The timer queue: the keys of records, by the time at which each is due."""

# Counters.
STATS = "stats"
TYPICAL = "typical"
"""The cold start's sums, and how many items have each title."""
HEARD = "heard"
"""The hours in which each platform sent feedback."""
DAY = "day:"
"""Then a day since the epoch: that day's traffic counters."""
DAYS = "days"
"""The days that have such counters."""

# Queues.
EXAMPLES = "examples"
OUTBOX = "outbox"
WEBHOOK_QUEUES = "notices:"
"""Then a queue's name, and one of its parts."""
WEBHOOK_QUEUE_TIMES = "notices"
"""When each webhook queue was last used."""

# What processes share.
MODELS = "models"
WORKERS = "workers"
REPORTS = "reports"
TURN = "turn"
"""A short lock, taken by a writer whose commits keep meeting conflicts."""
TIME = "time"
"""Written and deleted at once, to learn Redis's time."""

_WHOLE_KEYS = frozenset(
    {TOPICS, META, OFFSETS, TIMES, LAST_RECORDS, DUE, STATS, TYPICAL, HEARD, DAYS}
    | {EXAMPLES, OUTBOX, WEBHOOK_QUEUE_TIMES, MODELS, WORKERS, REPORTS, TURN, TIME}
)
_KEY_STARTS = (ITEM, ID, URL, POSTS, DAY, WEBHOOK_QUEUES, *(f"{board}:" for board in (*BOARDS, POST_TOPICS[0])))


def item_key(item_id: str) -> str:
    return ITEM + item_id


def board_key(board: str, topic: str) -> str:
    return f"{board}:{topic}"


def day_key(day: int) -> str:
    return f"{DAY}{day}"


def is_ours(key: str) -> bool:
    """Whether newspop writes a key of this name. Others under the same prefix are never deleted.

    >>> is_ours("hot:economy"), is_ours("stats"), is_ours("staging:stats")
    (True, True, False)
    """
    return key in _WHOLE_KEYS or key.startswith(_KEY_STARTS)
