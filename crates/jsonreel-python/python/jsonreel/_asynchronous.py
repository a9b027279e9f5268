"""`items` over bytes that must be awaited."""

from collections.abc import AsyncIterable, Awaitable, Callable
from functools import partial
from types import AsyncGeneratorType
from typing import Any, Protocol, Self, TypeAlias, cast

from ._files import as_bytes
from ._native import Items

_READ_SIZE = 64 << 10
_NOTHING = object()


class AsyncReadable(Protocol):
    async def read(self, size: int, /) -> bytes: ...


AsyncSource: TypeAlias = AsyncIterable[bytes] | AsyncReadable


def is_asynchronous(source: object) -> bool:
    return isinstance(source, AsyncIterable) or _can_read(source)


def _can_read(source: object) -> bool:
    if not hasattr(source, "read"):
        return False
    from inspect import iscoroutinefunction  # It takes longer to import than all of this package.

    return iscoroutinefunction(source.read)


class AsyncItems:
    """An async iterator over matches. Unlike a generator, it goes on after a timeout."""

    def __init__(self, matches: Items, source: AsyncSource) -> None:
        self._matches, self._has_ended, self._was_broken_off = matches, False, False
        self._receive: Callable[[], Awaitable[bytes | None]]
        # A stream that can be read iterates by lines, and refuses a long one.
        if _can_read(source):
            self._receive, self._is_generator = partial(_read, cast(AsyncReadable, source)), False
        else:
            chunks = aiter(cast("AsyncIterable[bytes]", source))
            self._receive = partial(anext, chunks, None)
            self._is_generator = isinstance(chunks, AsyncGeneratorType)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        while True:
            try:
                item = next(self._matches, _NOTHING)
            except Exception:
                self._has_ended = True
                raise
            if item is not _NOTHING:
                return item
            if self._has_ended:
                raise StopAsyncIteration
            await self._feed()

    async def aclose(self) -> None:
        """Ends the loop. The source stays open."""
        self._matches.close()
        self._has_ended = True

    async def _feed(self) -> None:
        # An exception ends a generator for good, which would look like the end of the input.
        if self._was_broken_off and self._is_generator:
            raise RuntimeError("the source is a generator, and a timeout or an error has ended it")
        self._was_broken_off = True
        chunk = await self._receive()
        self._was_broken_off, self._has_ended = False, chunk is None
        self._matches._feed(None if chunk is None else as_bytes(chunk))


async def _read(source: AsyncReadable) -> bytes | None:
    return await source.read(_READ_SIZE) or None
