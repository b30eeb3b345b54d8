"""Which instance indicators a table or a model uses."""

from collections.abc import Sequence
from dataclasses import dataclass

from whywins.binpacking import indicators
from whywins.binpacking.instance import Instance
from whywins.binpacking.size_ranges import range_indicators
from whywins.user_code.solver import OwnIndicators


@dataclass(frozen=True)
class Features:
    built_in: Sequence[str] = tuple(indicators.MEANINGS)
    own: Sequence[OwnIndicators] = ()
    range_cuts: Sequence[float] = ()

    def of(self, instance: Instance) -> dict[str, float]:
        values = indicators.instance_indicators(instance, self.built_in)
        for source in self.own:
            values |= source(instance)
        return values | (range_indicators(instance, self.range_cuts) if self.range_cuts else {})


CHEAP_FEATURES, NO_FEATURES = Features(indicators.CHEAP), Features(())
