"""The topics that are read."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from newspop_stream.errors import NewspopError


class Inputs(NamedTuple):
    news: Sequence[str]
    feedback: Sequence[str]
    users_own: Sequence[str]
    """Those that the user named, which we never create."""

    @classmethod
    def of(cls, prefix: str, news: Sequence[str] = (), feedback: Sequence[str] = ()) -> Self:
        inputs = cls(
            sorted(set(news)) or [f"{prefix}.news"], sorted(set(feedback)) or [f"{prefix}.feedback"], [*news, *feedback]
        )
        if both := set(inputs.news) & set(inputs.feedback):
            raise NewspopError(f"the topic {min(both)} cannot carry both news and feedback")
        if ours := {f"{prefix}.scores", f"{prefix}.rejected"} & set(inputs.users_own):
            raise NewspopError(f"the topic {min(ours)} is our output, so it cannot be read as input")
        return inputs

    @property
    def topics(self) -> list[str]:
        return [*self.news, *self.feedback]
