"""Consistent neighbourhood search, after Buljubašić and Vasquez (2016). docs/cns.md gives its steps."""
