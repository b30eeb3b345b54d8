"""Consistent neighbourhood search, after Buljubašić and Vasquez (2016). docs/bin-packing.md outlines it."""
