"""A checkpoint: nested JSON values and numeric arrays in one .npz file, which holds no pickle."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from evoarena import limits, stored
from evoarena.errors import UserError

_ARRAY = "$array"


def write_checkpoint(path: Path, state: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays[f"array_{len(arrays)}"] = value
        return {_ARRAY: len(arrays) - 1}

    tree = json.dumps(stored.stamped("checkpoint", state), default=set_aside).encode()
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, tree=np.frombuffer(tree, np.uint8), **arrays)
    stored.write_bytes(path, content.getvalue())


def read_checkpoint(path: Path) -> dict[str, Any]:
    content = limits.read_file(path, "checkpoint", limits.CHECKPOINT_BYTES)
    with blamed_on_damage(path), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise UserError("it is compressed")
        arrays = {name.removesuffix(".npy"): _read_array(archive.read(name)) for name in archive.namelist()}
        tree = json.loads(
            arrays["tree"].tobytes(),
            object_hook=lambda item: arrays[f"array_{item[_ARRAY]}"] if _ARRAY in item else item,
        )
    return stored.unstamped(tree, "checkpoint", path)


def _read_array(content: bytes) -> np.ndarray:
    """Unlike `np.load`, this does not allocate whatever size a header claims."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "biuf":
        raise UserError(f"it holds an array of {dtype}")
    return (
        np.frombuffer(content, dtype, offset=file.tell())
        .reshape(shape, order="F" if fortran_order else "C")
        .copy()
    )


@contextmanager
def blamed_on_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, UserError) else repr(error)
        raise UserError(
            f"The checkpoint {path} is damaged, or is not this run's: {cause.rstrip('.')}. Nothing was changed."
        ) from None
