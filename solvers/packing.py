"""Digests of plain data, and a stored form for it that is neither unpickled nor evaluated."""

import base64
import hashlib
import json
import zlib
from dataclasses import fields, is_dataclass
from enum import Enum
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

Packed = TypeVar("Packed")

_LABELS = ("name", "names", "stand_ins")
_ATOMS = {type(None), str, bytes, bool, int, float, complex}
_MAX_BYTES = 200_000_000


def digest(*values: Any) -> str:
    """Equal for equal arrays, numbers, texts, and dataclasses and containers of those.

    Fields that hold names are left out, since a renamed bone or wall changes no motion. A dataclass that
    has a `digest` of its own is taken by that.
    """
    hasher = hashlib.sha1(usedforsecurity=False)
    _feed(hasher, values)
    return hasher.hexdigest()[:16]


def _feed(hasher: Any, value: Any) -> None:
    if type(value) in _ATOMS:
        hasher.update(f"{value!r};".encode())
    elif isinstance(value, np.ndarray):
        hasher.update(repr(value.shape).encode())
        hasher.update((value + 0.0 if value.dtype.kind == "f" else value).tobytes())  # -0.0 is 0.0
    elif isinstance(value, np.generic):
        _feed(hasher, value.item())
    elif isinstance(value, Enum):
        _feed(hasher, value.value)
    elif isinstance(value, set | frozenset):
        _feed(hasher, sorted(value))
    elif isinstance(value, dict):
        _feed(hasher, list(value.items()))
    elif isinstance(value, list | tuple):
        hasher.update(f"[{len(value)}".encode())
        for each in value:
            _feed(hasher, each)
    elif isinstance(known := getattr(value, "digest", None), str):
        _feed(hasher, known)
    else:
        _feed(hasher, [getattr(value, each.name) for each in fields(value) if each.name not in _LABELS])


def pack(value: Any) -> str:
    """Returns a dataclass as deflated JSON in base 64. Arrays keep every bit."""
    return base64.b64encode(zlib.compress(json.dumps(_plain(value)).encode(), 1)).decode()


def unpack(kind: type[Packed], text: str) -> Packed:
    """The inverse of `pack`, led by the annotations of `kind`. Raises ValueError if the text is no such value."""
    try:
        data = json.loads(zlib.decompressobj().decompress(base64.b64decode(text), _MAX_BYTES))
        return _typed(kind, data)
    except (zlib.error, TypeError, KeyError, IndexError, AttributeError) as error:
        raise ValueError(f"not a packed {kind.__name__}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return [[_plain(key), _plain(each)] for key, each in value.items()]
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _typed(kind: Any, data: Any) -> Any:
    origin = get_origin(kind)
    arguments = get_args(kind)
    if data is None:
        return None
    if origin is UnionType or type(None) in arguments:
        return _typed(arguments[0], data)
    if is_dataclass(kind) and isinstance(kind, type):
        hints = get_type_hints(kind)
        return kind(**{name: _typed(hints[name], each) for name, each in data.items()})
    if origin is dict:
        return {_typed(arguments[0], key): _typed(arguments[1], each) for key, each in data}
    if origin is list or (origin is tuple and arguments[-1] is Ellipsis):
        return origin(_typed(arguments[0], each) for each in data)
    if origin is tuple:
        return tuple(_typed(hint, each) for hint, each in zip(arguments, data, strict=True))
    if isinstance(kind, type) and issubclass(kind, bool | int | float | str | Enum):
        return kind(data)
    return np.frombuffer(base64.b64decode(data[2]), data[0]).reshape(data[1]).copy()
