"""Our JSON files: each names its format and version, and is written whole or not at all."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evoarena import limits
from evoarena.errors import UserError

VERSION = 1


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    unfinished = path.with_name(f".{path.name}.unfinished")
    try:
        with open(unfinished, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(unfinished, path)
    except OSError as error:
        if os.path.isfile(unfinished):
            unfinished.unlink()
        raise write_failure(path, error) from error


def write_failure(path: Path, error: OSError) -> UserError:
    return UserError(f"Cannot write {path}: {error.strerror}. What was saved before is unchanged.")


def stamped(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": f"evoarena-{kind}", "version": VERSION, **content}


def write_json(path: str | Path, kind: str, content: Mapping[str, Any]) -> None:
    write_bytes(Path(path), json.dumps(stamped(kind, content), indent=1).encode() + b"\n")


def parse_json(content: bytes, kind: str, path: str | Path) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The {kind} file {path} is damaged, or is not JSON: {error}.") from None


def unstamped(document: Any, kind: str, path: str | Path) -> dict[str, Any]:
    """The content of a parsed file, once its format and version are known to be right."""
    found = document.get("format") if isinstance(document, dict) else None
    if found != f"evoarena-{kind}":
        raise UserError(f"{path} is not a {kind} file: its format is {found!r}, not 'evoarena-{kind}'.")
    if document.get("version") != VERSION:
        raise UserError(
            f"{path} has format version {document.get('version')!r}, and this evoarena reads version {VERSION}. "
            "A newer evoarena may read it."
        )
    return {key: value for key, value in document.items() if key not in ("format", "version")}


def read_json(path: str | Path, kind: str) -> dict[str, Any]:
    return unstamped(parse_json(limits.read_file(path, f"{kind} file"), kind, path), kind, path)


def plain(value: Any) -> Any:
    """`value` in JSON's own types. What has none is described in words, for the reader."""

    def convert(item: Any) -> Any:
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        return item.tolist() if hasattr(item, "tolist") else repr(item)

    return json.loads(json.dumps(value, default=convert, skipkeys=True))
