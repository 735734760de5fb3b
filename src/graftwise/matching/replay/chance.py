"""Random numbers that are a hash of what they decide, so that every policy meets the same luck."""

import numpy as np

from graftwise._kernels import kernel

BORROW, ACCEPT, DEATH, LOSS, RELIST, FOLLOW, LOT = range(7)  # the purposes


@kernel
def mix(key: int, value: int) -> int:
    """A new key from a key and a whole number, by SplitMix64 (Steele, Lea and Flood 2014)."""
    z = np.uint64(key) + (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))  # type: ignore[return-value]


@kernel
def uniform(key: int, value: int) -> float:
    """Strictly between 0 and 1."""
    return float(((mix(key, value) & (2**52 - 1)) + 0.5) / 2**52)


def replay_key(seed: int, replay: int) -> int:
    return int(mix(mix(0, seed), replay))
