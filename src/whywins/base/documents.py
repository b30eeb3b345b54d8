"""Versioned JSON files. They hold data only, so opening one runs no code."""

import base64
import hashlib
import json
import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from whywins.base.errors import InputError, located
from whywins.base.files import FilePath, write_text
from whywins.base.reading import read_bytes

if TYPE_CHECKING:
    from cattrs import Converter

FORMAT_VERSION = 3
_DIGEST_LENGTH = 16  # hex digits; saved files hold them, so this cannot change
Document = TypeVar("Document")


class Tagged:
    """The base of a family of dataclasses. Each is saved with its `kind`, and opens as the class of that kind."""

    kind: ClassVar[str]

    @classmethod
    def class_for(cls, saved: Mapping[str, Any]) -> Any:
        return _family(cls)[saved["kind"]]


def plain(value: Any) -> Any:
    """A value as JSON types, for reading. A number that is not finite becomes null."""
    return _unstructured(value, lambda array: plain(array.tolist()))


def saved_form(value: Any) -> Any:
    """As `plain`, for files: arrays are compressed, and keep their shapes and types."""
    return _unstructured(value, pack_array)


def _unstructured(value: Any, write_array: Callable[[np.ndarray], Any]) -> Any:
    if value is None or type(value) in (int, str, bool):  # first, as the commonest
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_unstructured(item, write_array) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        tag = {"kind": value.kind} if isinstance(value, Tagged) else {}
        return tag | {part.name: _unstructured(getattr(value, part.name), write_array) for part in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _unstructured(item, write_array) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return write_array(value)
    if isinstance(value, np.generic):
        return _unstructured(value.tolist(), write_array)
    return value


def structured(saved: Mapping[str, Any], kind: type[Document]) -> Document:
    """The reverse of `saved_form`, for a dataclass. A ValueError from `__post_init__` marks a damaged file."""
    if hasattr(kind, "class_for"):  # the base of a family
        kind = kind.class_for(saved)  # type: ignore[attr-defined]
    return _converter().structure_attrs_fromdict(saved, kind)


def _family(base: Any) -> dict[str, Any]:
    """The classes that descend from this one and have been imported, by their kinds."""
    members = {base.kind: base} if "kind" in vars(base) else {}
    for child in base.__subclasses__():
        members |= _family(child)
    return members


@cache
def _converter() -> "Converter":
    from cattrs.preconf.json import make_converter

    converter = make_converter(detailed_validation=False)
    converter.register_structure_hook(float, lambda value, _: math.nan if value is None else float(value))
    converter.register_structure_hook(np.ndarray, lambda saved, _: unpack_array(saved))
    converter.register_structure_hook_func(lambda kind: hasattr(kind, "class_for"), structured)
    converter.register_structure_hook_func(
        lambda kind: hasattr(kind, "from_dict"), lambda saved, kind: kind.from_dict(saved)
    )
    return converter


def digest(value: object) -> str:
    text = json.dumps(plain(value), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]


def pack_array(array: np.ndarray) -> dict[str, Any]:
    data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return {"dtype": array.dtype.str, "shape": list(array.shape), "zlib": data}


def unpack_array(packed: dict[str, Any] | list[Any]) -> np.ndarray:
    if isinstance(packed, list):  # as earlier formats hold small arrays
        return np.array(packed)
    data = bytearray(zlib.decompress(base64.b64decode(packed["zlib"])))
    return np.frombuffer(data, packed["dtype"]).reshape(packed["shape"])


def save_document(path: FilePath, kind: str, content: object) -> Path:
    document = {"whywins": kind, "format_version": FORMAT_VERSION, **saved_form(content)}
    return write_text(path, json.dumps(document, indent=1), kind)


def load_document(path: FilePath, readers: Mapping[str, Callable[[dict[str, Any], int], Document]]) -> Document:
    """Read a file with the reader of its kind, which is also told the file's format version."""
    with located(path):
        data = read_bytes(path)
        try:
            content = json.loads(data)
            kind = content.pop("whywins")
            version = int(content.pop("format_version"))
        except json.JSONDecodeError as error:
            raise InputError(
                f"this is not a whywins model, or it is damaged: line {error.lineno} is not valid JSON. "
                "Make one with `explain --save`."
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError("this is not a whywins model. Make one with `explain --save`.") from None
        if version > FORMAT_VERSION:
            raise InputError(f"a newer whywins saved it (format {version}). Upgrade whywins to open it.")
        if str(kind) not in readers:
            raise InputError(f"this is a {kind}, and a {' or a '.join(readers)} is needed here.")
        try:
            return readers[kind](content, version)
        except (ValueError, LookupError, TypeError, AttributeError, zlib.error) as error:
            raise InputError(f"the file is damaged ({error!r}). Save the model again.") from None
