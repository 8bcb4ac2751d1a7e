"""Reads the weights in a CTranslate2 model.bin, which that library can write but not hand back."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray[Any]]
_FORMAT = 6
_TYPES = (np.float32, np.int8, np.int16, np.int32, np.float16)


def read_weights(path: Path) -> Weights:
    """Raises ValueError for a file that it cannot read."""
    weights = {}
    with path.open("rb") as file:
        if _number(file, "I") != _FORMAT:
            raise ValueError("model.bin is in an unknown version of CTranslate2's format")
        _text(file), _number(file, "I")  # the kind of model, and its revision
        for _ in range(_number(file, "I")):
            name = _text(file)
            shape = [_number(file, "I") for _ in range(_number(file, "B"))]
            kind, data = _number(file, "B"), file.read(_number(file, "I"))
            if kind < len(_TYPES):
                weights[name] = np.frombuffer(data, _TYPES[kind]).reshape(shape)
            else:  # bfloat16, which is the upper half of a float32
                weights[name] = (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(shape)
        for alias, name in [(_text(file), _text(file)) for _ in range(_number(file, "I"))]:
            weights[alias] = weights[name]
    return weights


def _number(file: BinaryIO, form: str) -> int:
    try:
        return int(struct.unpack(f"<{form}", file.read(struct.calcsize(form)))[0])
    except struct.error:
        raise ValueError("model.bin ends early") from None


def _text(file: BinaryIO) -> str:
    return file.read(_number(file, "H")).decode().rstrip("\0")
