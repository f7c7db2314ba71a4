"""Numba's disk cache, made harmless: whatever is wrong with it costs a compilation, and nothing else."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Machine code is run only if it is whole, and is the code asked for.

    The index is written first, so after a full disk it can point at another entry's file.
    """

    def save(self, key: Any, data: Any) -> None:
        entry = self._dump((self._source_stamp, key, data))
        super().save(key, (zlib.crc32(entry), entry))

    def load(self, key: Any) -> Any:
        checksum, entry = super().load(key) or (None, b"")
        if checksum != zlib.crc32(entry):
            return None
        *made_for, data = pickle.loads(entry)
        return data if made_for == [self._source_stamp, key] else None


class Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache of one function, with checked files, and with every failure taken as a miss."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that it could compile, SciPy's BLAS too. Loading needs only its runtime."""
        try:
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()  # an empty index, to which the new code can be added
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)
