"""What a verdict is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from graftwise.stats.claims import Status


@dataclass(frozen=True)
class Claim:
    """A sentence or two, with their evidence. `status` is None for a plain statement of fact."""

    topic: str
    status: Status | None
    text: str


@dataclass(frozen=True)
class Verdict:
    headline: str
    claims: Sequence[Claim]

    def paragraphs(self) -> list[tuple[str, str]]:
        """Each topic, and all that is said of it."""
        topics = groupby(self.claims, key=lambda claim: claim.topic)
        return [(topic, " ".join(claim.text for claim in own)) for topic, own in topics]
