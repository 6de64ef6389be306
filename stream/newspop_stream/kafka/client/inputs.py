"""The topics that are read."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, Self

from newspop_stream.errors import NewspopError


class InputTopics(NamedTuple):
    news: Sequence[str]
    feedback: Sequence[str]
    posts: Sequence[str]
    users_own: Sequence[str]
    """Those that the user named, which we never create."""

    @classmethod
    def of(cls, prefix: str, news: Sequence[str] = (), feedback: Sequence[str] = (), posts: Sequence[str] = ()) -> Self:
        own = [*news, *feedback, *posts]
        inputs = cls(
            sorted(set(news)) or [f"{prefix}.news"],
            sorted(set(feedback)) or [f"{prefix}.feedback"],
            # A blog's own topic of articles may well have this name.
            sorted(set(posts) or {f"{prefix}.posts"} - set(own)),
            own,
        )
        for one, other in combinations(("news", "feedback", "posts"), 2):
            if both := set(getattr(inputs, one)) & set(getattr(inputs, other)):
                raise NewspopError(f"the topic {min(both)} cannot carry both {one} and {other}")
        if ours := {f"{prefix}.scores", f"{prefix}.rejected"} & set(own):
            raise NewspopError(f"the topic {min(ours)} is our output, so it cannot be read as input")
        return inputs

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of message that each topic carries."""
        by_kind = {"news": self.news, "feedback": self.feedback, "post": self.posts}
        return {topic: kind for kind, topics in by_kind.items() for topic in topics}

    @property
    def topics(self) -> list[str]:
        return list(self.kinds)

    def topic_for(self, kind: str) -> str:
        """Where messages of this kind are sent."""
        if topic := next((topic for topic, carried in self.kinds.items() if carried == kind), None):
            return topic
        raise NewspopError("our topic for posts is in use for other events: name another with --posts-topic")

    def without_posts(self) -> Self:
        return self._replace(posts=(), users_own=[topic for topic in self.users_own if topic not in self.posts])
