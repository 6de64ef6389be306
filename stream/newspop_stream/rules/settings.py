"""The settings that the rules depend on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from newspop_stream.errors import NewspopError
from newspop_stream.rules.links import LinkRules
from newspop_stream.times import HOUR, format_duration, parse_duration


@dataclass(frozen=True, slots=True)
class Rules:
    """Durations are in milliseconds."""

    horizon: int = 48 * HOUR
    grace: int = 6 * HOUR
    window: int = 72 * HOUR
    half_life: int = 12 * HOUR
    weights: Mapping[str, float] = field(default_factory=dict)
    """By case-folded platform; 1 for any other."""
    missing_is_zero: bool = False
    forecast: bool = True
    max_waiting: int = 500_000
    """How many readings may wait for their items at one time."""
    links: LinkRules = field(default_factory=LinkRules)

    def __post_init__(self) -> None:
        if self.horizon <= 0 or self.half_life <= 0:
            raise NewspopError("the horizon and the half-life must be longer than 0s")
        if self.window < self.horizon + self.grace:
            least = format_duration(self.horizon + self.grace)
            raise NewspopError(
                f"the window ({format_duration(self.window)}) must be at least the horizon plus the grace ({least})"
            )

    @classmethod
    def from_durations(cls, stored: Mapping[str, str]) -> "Rules":
        """The reverse of `durations`. Any that is missing has its default."""
        durations = {name: parse_duration(stored.get(name, default)) for name, default in cls().durations().items()}
        return cls(durations["horizon"], durations["grace"], durations["window"], durations["half_life"])

    def check_against(self, stored: Mapping[str, str], data: str, option_to_start_afresh: str) -> None:
        """Refuse data that was made with other durations. `data` says what it is, for the message."""
        for name, value in self.durations().items():
            if stored[name] != value:
                raise NewspopError(
                    f"{data} was made with --{name.replace('_', '-')} {stored[name]}, not {value}: "
                    f"pass that, or choose another {option_to_start_afresh}"
                )

    def durations(self) -> dict[str, str]:
        """The settings that stored data depends on, as users write them."""
        names = ("horizon", "grace", "window", "half_life")
        return {name: format_duration(getattr(self, name)) for name in names}
