"""What a process that scores is started with."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from newspop_stream.learning.model_files import ModelFile, PostScorer
from newspop_stream.messages.mapping import OUR_OWN, FieldMapping
from newspop_stream.rules.settings import Rules


@dataclass(frozen=True)
class Settings:
    rules: Rules = field(default_factory=Rules)
    mapping: FieldMapping = OUR_OWN
    model: ModelFile | None = None
    """For a store that has none."""
    post_model: PostScorer | None = None
    frozen: bool = False

    def for_counts(self) -> dict[str, str]:
        """By option, as users write them. Workers that differ in one of these would give an item different counts."""
        weights = self.rules.weights
        links = self.rules.links
        mapping = self.mapping
        return {
            "weight": _listed(f"{name}={weight:.15g}" for name, weight in weights.items() if weight != 1),
            "missing-feedback": "zero" if self.rules.missing_is_zero else "unknown",
            "ignore-param": _listed(links.ignored),
            "keep-param": _listed(links.kept),
            "same-site": _listed(f"{host}={main}" for host, main in links.same_sites.items() if host != main),
            "field": _listed(f"{name}={','.join(paths)}" for name, paths in mapping.paths.items()),
            "set": _listed(f"{name}={value}" for name, value in mapping.constants.items()),
            "timezone": str(mapping.zone),
            "date-order": mapping.style.get("date-order", "none"),
            "decimal-mark": mapping.style.get("decimal-mark", "none"),
        }

    def for_scores(self) -> dict[str, str]:
        """Workers may differ in these during a rollout."""
        return {
            "no-forecast": "off" if self.rules.forecast else "on",
            "freeze": "on" if self.frozen else "off",
            "posts-model": self.post_model.digest if self.post_model else "none",
        }


def _listed(values: Iterable[str]) -> str:
    return " ".join(sorted(values)) or "none"
