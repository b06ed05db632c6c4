"""The types of arguments. Only type checkers import this, since `typing` is slow to load."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Literal, Protocol, TypeAlias, TypedDict


class BinaryFile(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


class ArrowData(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Path: TypeAlias = str | bytes | PathLike[str]
Inputs: TypeAlias = Path | BinaryFile | Sequence[Path | BinaryFile] | Iterator[Path | BinaryFile]
Size: TypeAlias = int | str


class CommonOptions(TypedDict, total=False):
    recursive: bool
    drop_partitions: bool
    accept_deltas: bool
    ignore_crc: bool
    memory: Size | None
    threads: int | None
    max_record: Size | None
    max_header: Size | None
    max_depth: int | None
    properties: Mapping[str, str | int | bool] | None


class TypeOptions(TypedDict, total=False):
    key_as: str | None
    value_as: str | None
    proto: Path | Sequence[Path] | None
    sqoop_class: Path | None
    columns: Sequence[str] | None
    has_header: bool | None
    empty_rows: Literal["skip", "keep"] | None
    ddl: Path | None
    table: str | None
    time_zone: str | None
    schema: str | None
    field_delimiter: str | None
    collection_delimiter: str | None
    map_key_delimiter: str | None
    escape: str | None
    null_string: str | None
    hive_nulls: bool
    input_format: str | None
    separator: str | None
    timestamp_unit: Literal["micros", "nanos", "cut-to-micros"] | None


class ReadOptions(CommonOptions, TypeOptions, total=False):
    limit: int | None
    sample: int | None
    range: tuple[Size, Size] | None
    from_key: object
    to_key: object
    salvage: bool
    like: Path | None
    codec: str | None
    partition: int | None


class OutputOptions(CommonOptions, total=False):
    overwrite: bool
    no_crc: bool
    temp_dir: Path | None
    compression: Literal["none", "record", "block"] | None
    codec: str | None
    level: int | None


class CreateOptions(OutputOptions, total=False):
    to: str | None
    key_class: str | None
    value_class: str | None
    metadata: Mapping[str, str] | None
    part_size: Size | None


class CommandOptions(OutputOptions, total=False):
    allow_separators: bool
    report: Path | None


class ConvertOptions(CreateOptions, CommandOptions, TypeOptions, total=False):
    output_header: bool | None
    output_separator: str | None
    keep_blank_lines: bool


class SortOptions(CommandOptions, total=False):
    reducers: int | None
    partitioner: Literal["range", "hash"] | None
    partition_file: Path | None
    save_partition_file: Path | None
    key_as: str | None
    metadata: Mapping[str, str] | None
    input_format: Literal["text", "seq"] | None
    to: str | None


class MigrateOptions(CommandOptions, total=False):
    ddl: Path | None
    check: Path | None
    table: str | Sequence[str] | None
    use_locations: bool
    part_size: Size | None
    salvage: bool
    hive_nulls: bool
    time_zone: str | None
    timestamp_unit: Literal["micros", "nanos", "cut-to-micros"] | None
    prune: bool
    dismiss: str | Sequence[str] | None
    adopt: bool
    dry_run: bool
