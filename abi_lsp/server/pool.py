"""Lends worker processes to the server's tasks."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from abi_lsp.workers.client import Worker

_MAX_WORKERS = 3
_PATIENCE_SECONDS = 0.5


class Pool:
    """Keeps one worker, and adds more only while a slow file would hold up the others."""

    def __init__(self, first: Worker) -> None:
        self._workers = [first]
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()
        self._idle.put_nowait(first)
        self._waiting = 0

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        worker = await self._take()
        try:
            yield worker
        finally:
            if self._idle.empty() or self._waiting:
                self._idle.put_nowait(worker)
            else:
                self._workers.remove(worker)
                worker.close()

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()

    async def _take(self) -> Worker:
        if not self._idle.empty():
            return self._idle.get_nowait()
        self._waiting += 1
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await self._idle.get()
        except TimeoutError:
            if len(self._workers) >= _MAX_WORKERS:
                return await self._idle.get()
            self._workers.append(Worker())
            return self._workers[-1]
        finally:
            self._waiting -= 1
