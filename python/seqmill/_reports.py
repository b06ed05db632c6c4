"""Headers, and what the commands return."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self


class Fields(dict[str, "Any"]):
    """A dict whose entries are attributes too."""

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            try:
                return self[name]
            except KeyError:
                raise AttributeError(f"{type(self).__name__} has no field {name!r}") from None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.items())})"

    @classmethod
    def _from_json(cls, text: str) -> Self:
        return cls(parse_json(text))


def parse_json(text: str) -> Any:
    import json

    return json.loads(text)


class Header(Fields):
    """What a SequenceFile or an RCFile says about itself, as `seqdump --header --format json` prints it."""

    version: int
    key_class: str
    value_class: str
    compression: str
    codec: str | None
    metadata: dict[str, str]
    sync: str | None


class Summary(Fields):
    """What `convert` or `write` read and wrote. `changed_values` counts by column what the arguments let change."""

    records: int
    bytes_in: int
    bytes_out: int
    changed_values: dict[str, int]


class JobReport(Fields):
    """What `sort` did, as `--report` writes it. `counters` has Hadoop's groups and names."""

    counters: dict[str, dict[str, int]]
    phases: list[dict[str, Any]]
    tasks: list[dict[str, Any]]
    partitions: list[dict[str, int]]
    skew: dict[str, Any] | None


class Verdict(Fields):
    """One file of a `Verification`. A sound one has `records` and `checksum`, and another has an `error`."""

    path: str
    ok: bool
    records: int | None
    checksum: str | None
    error: str | None
    offset: int | None

    def __bool__(self) -> bool:
        return self.ok


class Verification(Fields):
    """What `verify` found. It is true only if every file is sound."""

    ok: bool
    files: list[Verdict]

    def __bool__(self) -> bool:
        return self.ok


class TableReport(Fields):
    """One table of a `Migration`."""

    name: str
    rows: int
    files: int
    bytes_in: int
    bytes_out: int
    kept_files: int
    planned: list[int] | None
    replaced_rows: int
    keeps_earlier_copy: bool
    newly_retired_files: int
    retired_files: int
    gone_partitions: list[str]
    partitions_read_otherwise: int
    pruned_files: list[str] | None
    is_pruning_put_off: bool
    awaited_partitions: list[str]
    dismissed_rows: int | None
    adopted_files: int
    remembered_flags: dict[str, str]
    changed_values: dict[str, int]
    losses: list[str]
    failures: list[str]


class Migration(Fields):
    """What `migrate` came to.

    `undeclared` names what the warehouse holds and the DDL has no table for, and `only_in_lake` the lake's tables that
    the DDL does not have.
    """

    tables: list[TableReport]
    undeclared: list[str]
    only_in_lake: list[str]
