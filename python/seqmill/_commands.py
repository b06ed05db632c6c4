"""The programs' commands as functions."""

from __future__ import annotations

from . import _native
from ._dataset import Dataset
from ._errors import MigrationError, warn
from ._frames import as_arrow_file, stream_of
from ._inputs import Request
from ._reports import JobReport, Migration, Summary, TableReport, Verdict, Verification, parse_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from ._options import ArrowData, ConvertOptions, Inputs, MigrateOptions, Path, ReadOptions, SortOptions


def write(data: ArrowData, output: Path, **options: Unpack[ConvertOptions]) -> Summary:
    """Writes a table, data frame, query result or any other Arrow stream, as `convert` would write a file of it.

    The extension of `output` chooses the format, which by default is a SequenceFile. That takes two columns as key
    and value, or with `ddl` any columns as the rows of a Hive table.
    """
    if copy := as_arrow_file(data):
        return convert(copy, output, **options)
    arguments = Request([], {**options, "output": output}).options

    def run(rows: ArrowData) -> str:
        return _native.write(stream_of(rows), arguments)

    return Summary._from_json(data._give_to(run) if isinstance(data, Dataset) else run(data))


def convert(source: Inputs, output: Path, **options: Unpack[ConvertOptions]) -> Summary:
    """Changes format, layout or codec, and joins files. The options are the flags of `seqmill convert`."""
    return Summary._from_json(_native.convert(*Request(source, {**options, "output": output}).whole()))


def sort(source: Inputs, output: Path, **options: Unpack[SortOptions]) -> JobReport:
    """Sorts records by key, or lines of text, in bounded memory. The options are the flags of `seqmill sort`."""
    return JobReport._from_json(_native.sort(*Request(source, {**options, "output": output}).whole()))


def verify(source: Inputs, **options: Unpack[ReadOptions]) -> Verification:
    """Decodes every file and checks every sync and checksum. Damage is not raised: it makes the result false."""
    absent = dict.fromkeys(("records", "checksum", "error", "offset"))
    files = [Verdict(found | absent | found) for found in parse_json(_native.verify(*Request(source, options).whole()))]
    return Verification(ok=all(files), files=files)


def migrate(warehouse: Path | None = None, lake: Path | None = None, **options: Unpack[MigrateOptions]) -> Migration:
    """Moves the tables that `ddl` declares to partitioned Parquet, or resumes that. `check=LAKE` checks a lake instead.

    The options are the flags of `seqmill migrate`. If a table fails, the others go on, and `MigrationError` follows.
    """
    request = Request([] if warehouse is None else warehouse, {**options, "output": lake})
    report = Migration._from_json(_native.migrate(*request.whole()))
    report["tables"] = [TableReport(table) for table in report["tables"]]
    for name in report.undeclared:
        warn(f"the DDL has no table for {name!r}, so it was not read")
    for table in report.tables:
        for loss in table.losses:
            warn(f"{table.name}: {loss}")
        if changes := [f"{count} in {column!r}" for column, count in table.changed_values.items()]:
            warn(f"{table.name}: changed values: {', '.join(changes)}")
    if failed := [f"{table.name}: {table.failures[0]}" for table in report.tables if table.failures]:
        error = MigrationError("\n  ".join([f"{len(failed)} of {len(report.tables)} tables failed", *failed]))
        error.report = report
        raise error
    return report
