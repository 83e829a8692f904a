"""Compiling kernels once, and never loading a stale one from the disk cache.

Numba's cache watches only the file of the function that it stores. Here a cached function is stored under
a fingerprint of all the code and constants that it reaches, so an edit anywhere gives it a new name.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
_building = threading.RLock()


def kernel(function: Function) -> Function:
    """Mark a function as compiled code, to be inlined into the kernels that call it."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


class compiled:
    """Mark a kernel that Python calls. It is built on first use, cached on disk and runs without the GIL."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = function
        self._dispatcher: Callable[..., Any] | None = None

    @property
    def dispatcher(self) -> Callable[..., Any]:
        """Numba's own callable, for the few callers to whom 0.1 microseconds matter."""
        if self._dispatcher is None:
            self._dispatcher = _build(self.py_func, "", lambda **options: numba.njit(nogil=True, **options))
        return self._dispatcher

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)


@cache
def callback(function: Any, argument_type: Any) -> Any:
    """A kernel of one argument as a C function, so that one compiled driver can call any task or agent."""
    signature = numba.void(argument_type)
    return _build(function.py_func, argument_type.name, lambda **options: numba.cfunc(signature, **options))


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if anything has to be compiled inside the block."""

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def _build(function: Any, variant: str, decorator: Callable[..., Any]) -> Any:
    parts = [_machinery(), variant, str(numba.config.BOUNDSCHECK), *_describe(function, set())]
    fingerprint = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
    renamed = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    renamed.__qualname__ = f"{function.__name__}_{fingerprint}"
    with _building:
        try:
            return decorator(cache=True, error_model="numpy")(renamed)
        except RuntimeError:  # no writable cache folder, or a function that has no file
            return decorator(error_model="numpy")(renamed)


@cache
def _machinery() -> str:
    """The code generators in this folder shape every kernel without being called by name."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _describe(value: Any, seen: set[int]) -> Iterator[str]:
    """Everything about `value` that compiled code can depend on, as text."""
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    elif isinstance(value, tuple):
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, int | float | str | np.generic | numba.types.Type | None):
        yield repr(value)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()}{value.co_names}{value.co_varnames}"
        yield from _describe(value.co_consts, seen)
    elif isinstance(value, type):
        yield f"{value.__qualname__}{getattr(value, '_fields', '')}"
    elif id(value) not in seen and not isinstance(value, ModuleType):
        seen.add(id(value))
        function = getattr(value, "py_func", None) or getattr(value, "__wrapped__", value)
        if isinstance(function, FunctionType) and not function.__module__.startswith(("numba.", "numpy")):
            cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
            reached = (function.__code__, function.__defaults__, cells, *_globals_used(function))
            yield from _describe(reached, seen)


def _globals_used(function: FunctionType) -> list[Any]:
    names = _names(function.__code__)
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    for value in found:  # grows as it goes, so that `package.module.helper` is followed
        if isinstance(value, ModuleType) and not value.__name__.startswith(("numba", "numpy")):
            members = [vars(value)[name] for name in names if name in vars(value)]
            found += [member for member in members if not any(member is known for known in found)]
    return found


def _names(code: CodeType) -> list[str]:
    inner = [name for item in code.co_consts if isinstance(item, CodeType) for name in _names(item)]
    return [*code.co_names, *inner]
