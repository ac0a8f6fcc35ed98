"""What the lab's record knows of earlier attempts to set up a test."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Look:
    """One attempt to verify a model."""

    digest: str  # of the weights and all the samples, so that the same attempt again is no new look
    cancers: frozenset[str]  # their fingerprints


@dataclass(frozen=True)
class Past:
    failed_looks: Sequence[Look] = ()  # the oldest first
    outdated: frozenset[str] = frozenset()  # fingerprints of samples from before a suspension

    def number_of(self, look: Look) -> int:
        """1 for the first look at these cancers."""
        digests = [each.digest for each in self.failed_looks]
        earlier = self.failed_looks[: digests.index(look.digest)] if look.digest in digests else self.failed_looks
        return 1 + sum(not look.cancers.isdisjoint(each.cancers) for each in earlier)
