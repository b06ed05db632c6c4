"""Other libraries' tables, where their Arrow streams would not give the rows that a user sees."""

from __future__ import annotations

import io
import sys

from ._errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def stream_of(data: Any) -> object:
    """The capsule of an Arrow stream of `data`."""
    if _is(data, "pandas", "DataFrame") or _is(data, "pandas", "Series"):
        data = _with_index_as_columns(data)
    elif _is(data, "pyarrow", "ChunkedArray") and data.null_count:
        raise InvalidError("a row of a table cannot be null")
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"expected Arrow data, which has __arrow_c_stream__, found {type(data).__name__}")
    return data.__arrow_c_stream__()


def as_arrow_file(data: Any) -> io.BytesIO | None:
    """A copy of a Polars frame that has the type Null, for which Polars exports a buffer that Arrow forbids."""
    if not _is(data, "polars", "DataFrame"):
        return None
    for name, kind in data.schema.items():
        if kind.is_object():
            raise InvalidError(f"the column {name!r} holds Python objects, which cannot be stored")
    if not any("Null" in repr(kind) for kind in data.dtypes):
        return None
    return io.BytesIO(data.write_ipc_stream(None).getvalue())


def _is(data: object, module: str, name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _with_index_as_columns(data: Any) -> Any:
    """The index comes first, as it is printed. Only a plain range without a name is left out: it numbers the rows."""
    index = data.index
    counts_from_zero = _is(index, "pandas", "RangeIndex") and (index.start, index.step) == (0, 1)
    numbers_rows = index.names == [None] and (counts_from_zero or index.empty)
    frame = (data.to_frame() if data.ndim == 1 else data).reset_index(drop=numbers_rows)
    for name, kind in frame.dtypes.items():
        if _is(kind, "pandas", "PeriodDtype"):
            raise InvalidError(f"the column {name!r} holds periods; make them timestamps or text")
    return frame
