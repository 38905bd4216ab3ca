"""What a sink function receives."""

from dataclasses import dataclass, field
from typing import Literal

from partingest import _native

Mode = Literal["merge", "append", "replace"]


@dataclass(frozen=True, eq=False)
class Change:
    """One commit to one partition. It is an Arrow stream of that commit's rows.

    Give it to anything that reads such streams, as in `pyarrow.table(change)`. It can be read again
    from the start, by one reader at a time, until the sink returns. Batches that were read stay
    valid. Their columns are the declared ones and then the system columns.
    """

    _rows: _native.Rows = field(repr=False)
    # The pipeline's name, which each row has in `_source`.
    source: str
    table: str
    mode: Mode
    partition: str
    # It rises with each change to this source's partition, with gaps.
    commit: int
    # The objects whose records are all in this change. An object may have none.
    keys: tuple[str, ...]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.stream()
