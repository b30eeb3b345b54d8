"""Parameter values as users type them, read by the type of each default."""

from collections.abc import Mapping
from typing import Any

from whywins.base.errors import InputError, unknown

_SWITCHES = {"on": True, "true": True, "yes": True, "1": True, "off": False, "false": False, "no": False, "0": False}


def split_settings(spec: str) -> tuple[str, dict[str, str]]:
    """`name:a=1,b=2` as the name and its settings."""
    name, _, tail = spec.rpartition(":")
    if not name or "=" not in tail or spec.endswith("]"):
        return spec, {}
    settings: dict[str, str] = {}
    for pair in tail.split(","):
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or key in settings:
            raise InputError(f"{spec}: give each parameter once, as in name:cooling=0.9,equilibrium=50.")
        settings[key] = value
    name, earlier = split_settings(name)
    return name, earlier | settings


def converted(changes: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _converted(key, value, defaults) for key, value in changes.items()}


def _converted(key: str, value: Any, defaults: Mapping[str, Any]) -> Any:
    if key not in defaults:
        raise unknown("parameter", key, defaults)
    kind = type(defaults[key])
    try:
        if kind is bool:
            return _SWITCHES[str(value).lower()]
        if kind is int and float(value) != int(float(value)):
            raise ValueError
        return int(float(value)) if kind is int else kind(value)
    except (KeyError, ValueError, OverflowError):
        wanted = {bool: "on or off", int: "a whole number"}.get(kind, "a number")
        raise InputError(f"{key}={value} cannot be read. Give {wanted}.") from None
