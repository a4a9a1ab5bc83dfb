"""The one source of randomness."""

import random
from typing import Mapping, Sequence, TypeVar

T = TypeVar("T")


class Dice(random.Random):
    """Seed it with a string: unlike a tuple's hash, that gives the same numbers in every process."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def some(self, items: Sequence[T], count: int) -> list[T]:
        """`count` different items, or all of them if there are fewer."""
        return self.sample(items, min(count, len(items)))

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.sample(items, len(items))
