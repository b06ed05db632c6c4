"""`write`, `convert`, `sort`, `verify` and `migrate`."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
import seqmill
from support import WAREHOUSE, numbered, output_of, pairs, script

COLUMNS = {"key": [2, 1], "value": ["b", "a"]}
SOURCES = {
    "pyarrow": pyarrow.table,
    "batch": pyarrow.record_batch,
    "polars": polars.DataFrame,
    "pandas": pandas.DataFrame,
    "duckdb": lambda columns: duckdb.from_arrow(pyarrow.table(columns)),
}


@pytest.mark.parametrize("source", SOURCES)
def test_any_arrow_source_is_written(tmp_path: Path, source: str) -> None:
    summary = seqmill.write(SOURCES[source](COLUMNS), tmp_path / "a.seq")
    assert (summary.records, pairs(tmp_path / "a.seq")) == (2, [(2, "b"), (1, "a")])


@pytest.mark.parametrize("name", ["a.seq", "a.map", "a.parquet", "a.arrow"])
def test_the_name_chooses_the_format(tmp_path: Path, name: str) -> None:
    table = pyarrow.table({"key": range(20_000), "value": [str(number) for number in range(20_000)]})
    seqmill.write(table.slice(5), tmp_path / name)
    assert seqmill.read(tmp_path / name).to_arrow() == table.slice(5)
    seqmill.write(table.slice(0, 0), tmp_path / name, overwrite=True)
    assert seqmill.read(tmp_path / name).to_arrow() == table.slice(0, 0)


def test_rows_become_a_partitioned_hive_table(tmp_path: Path) -> None:
    ddl = "CREATE TABLE t (id int, tags array<string>) PARTITIONED BY (year int) STORED AS SEQUENCEFILE"
    rows = [{"id": 1, "tags": ["a"], "year": 2023}, {"id": 2, "tags": None, "year": 2024}]
    seqmill.write(pyarrow.Table.from_pylist(rows), tmp_path / "t", ddl=ddl)
    assert sorted(path.name for path in (tmp_path / "t").glob("year=*")) == ["year=2023", "year=2024"]
    assert list(seqmill.read(tmp_path / "t", ddl=ddl)) == rows


def test_a_source_is_read_on_the_callers_thread(tmp_path: Path) -> None:
    database, schema = sqlite3.connect(":memory:"), pyarrow.schema([("key", "int64")])
    batches = (pyarrow.record_batch([database.execute("select 7").fetchone()], schema) for _ in range(3))
    assert seqmill.write(pyarrow.RecordBatchReader.from_batches(schema, batches), tmp_path / "a").records == 3


def test_a_source_that_fails_leaves_no_output(tmp_path: Path, torn: Path) -> None:
    def batches() -> Iterator[Any]:
        yield pyarrow.record_batch(COLUMNS)
        raise RuntimeError("no more")

    with pytest.raises(seqmill.Error, match="no more"):
        seqmill.write(pyarrow.RecordBatchReader.from_batches(pyarrow.table(COLUMNS).schema, batches()), tmp_path / "a")
    with pytest.raises(seqmill.DamagedError):
        seqmill.write(seqmill.read(torn), tmp_path / "a.parquet")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("data", "kind", "words"),
    [
        (COLUMNS, TypeError, "expected Arrow data"),
        (pyarrow.chunked_array([[1]]), TypeError, "no Arrow table"),
        (pyarrow.table({**COLUMNS, "third": [1, 2]}), seqmill.InvalidError, "3 columns.*the argument ddl"),
        (pyarrow.chunked_array([[{"a": 1, "b": 2}, None]]), seqmill.InvalidError, "cannot be null"),
        (pandas.DataFrame({"a": pandas.period_range("2020-01", periods=1, freq="M")}), seqmill.InvalidError, "periods"),
        (polars.DataFrame({"a": [object()]}), seqmill.InvalidError, "Python objects"),
        (pyarrow.table({"key": [1, 2], "value": ["a", None]}), seqmill.InvalidError, "null.*record 2"),
    ],
)
def test_data_that_does_not_fit_is_refused(tmp_path: Path, data: Any, kind: Any, words: str) -> None:
    with pytest.raises(kind, match=words):
        seqmill.write(data, tmp_path / "a.seq")
    assert list(tmp_path.iterdir()) == []


def test_convert(numbers: Path, tmp_path: Path) -> None:
    output = tmp_path / "a.parquet"
    summary = seqmill.convert(numbers, output, codec="zstd")
    sizes = {"bytes_in": numbers.stat().st_size, "bytes_out": output.stat().st_size}
    assert summary == {"records": 100_000, "changed_values": {}, **sizes}
    assert pyarrow.parquet.read_table(output)["key"].to_pylist() == list(range(100_000))


def test_sort(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    with seqmill.create(tmp_path / "a", key="long", value="text") as out:
        out.write_all(reversed(numbered(1000)))
    report = seqmill.sort(tmp_path / "a", tmp_path / "sorted", reducers=2, memory="20M")
    assert pairs(tmp_path / "sorted") == numbered(1000)
    assert report.counters["org.apache.hadoop.mapreduce.TaskCounter"]["MAP_INPUT_RECORDS"] == 1000
    assert capfd.readouterr() == ("", "")


def test_verify(numbers: Path, torn: Path) -> None:
    report = seqmill.verify([numbers, torn])
    sound, damaged = report.files
    assert (bool(report), sound.ok, sound.records, damaged.ok, damaged.path) == (False, True, 100_000, False, str(torn))
    assert "cut short" in damaged.error
    with pytest.raises(seqmill.UsageError, match="limit"):
        seqmill.verify(torn, limit=1)


def test_migrate_resumes_and_checks(tmp_path: Path) -> None:
    lake, options = tmp_path / "lake", {"ddl": WAREHOUSE / "tables.sql", "table": ["mixed"]}
    (table,) = seqmill.migrate(WAREHOUSE / "tables", lake, **options).tables
    assert table.rows == len((WAREHOUSE / "mixed.rows.json").read_bytes().splitlines())
    assert seqmill.migrate(WAREHOUSE / "tables", lake, **options).tables[0].kept_files == table.files
    assert seqmill.migrate(check=lake).tables[0].rows == table.rows

    next(lake.rglob("*.parquet")).unlink()
    with pytest.raises(seqmill.MigrationError, match="1 of 1 tables failed") as raised:
        seqmill.migrate(check=lake)
    assert raised.value.report.tables[0].failures


def test_migrate_warns_of_changed_values_and_remembers_its_leave(tmp_path: Path) -> None:
    (tmp_path / "wh/t/p=1").mkdir(parents=True)
    (tmp_path / "wh/t/p=1/0").write_text("1\nx\n")
    places, ddl = (tmp_path / "wh", tmp_path / "lake"), "create table t (id int) partitioned by (p int)"
    for options in [{"hive_nulls": True}, {}]:
        with pytest.warns(seqmill.DataWarning, match="t: changed values: 1 in 'id'"):
            (table,) = seqmill.migrate(*places, ddl=ddl, **options).tables
    assert table.remembered_flags == {"hive-nulls": "yes"}
    assert set(table) == set(seqmill.TableReport.__annotations__)
    with pytest.raises(seqmill.MigrationError, match="hive_nulls=True"), pytest.warns(seqmill.DataWarning):
        seqmill.migrate(*places, ddl=ddl, hive_nulls=False)

    (tmp_path / "wh/t/p=1").rename(tmp_path / "wh/t/p=2")
    (tmp_path / "wh/t/p=2/0").write_text("2\n")
    (table,) = seqmill.migrate(*places, ddl=ddl, prune=True).tables
    assert (table.rows, table.gone_partitions, len(table.pruned_files)) == (1, ["p=1"], 1)


def test_a_query_over_a_dataset_is_written(numbers: Path, tmp_path: Path) -> None:
    code = """
        import sys, duckdb, seqmill
        rows = seqmill.read(sys.argv[1])
        duckdb.execute("set enable_progress_bar = false")
        print(seqmill.write(duckdb.sql("from rows where key < 7"), sys.argv[2]).records)
    """
    assert output_of(script(code, numbers, tmp_path / "a.parquet")) == "7"


def test_a_pandas_index_comes_first_unless_it_numbers_the_rows(tmp_path: Path) -> None:
    frame = pandas.DataFrame({"word": ["a", "b", "a"], "n": [1, 2, 3]})
    for data, wanted in [
        (frame.groupby("word").sum(), [("a", 4), ("b", 2)]),
        (frame["word"].value_counts(), [("a", 2), ("b", 1)]),
        (pandas.Series([5, 5, 6]).value_counts(), [(5, 2), (6, 1)]),
        (frame, [("a", 1), ("b", 2), ("a", 3)]),
        (pandas.DataFrame({"n": [1]}, index=["x"]), [("x", 1)]),
    ]:
        seqmill.write(data, tmp_path / "a.seq", overwrite=True)
        assert pairs(tmp_path / "a.seq") == wanted


def test_polars_columns_without_a_type_are_written(tmp_path: Path) -> None:
    frame = polars.DataFrame({"a": [1], "n": [None], "l": [[]]})
    seqmill.write(frame, tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist() == frame.to_dicts()


@pytest.mark.parametrize(
    ("given", "options", "wanted"),
    [
        (b"abcd", {"value_class": "text"}, "abcd"),
        ("abcd", {"value_class": "bytes"}, b"abcd"),
        (b"\xd7\x6d\xf8", {"value_class": "my.Class", "value_as": "raw"}, b"\xd7\x6d\xf8"),
        ({"f": [b"abcd"]}, {"value_class": "my.Class", "value_as": "f:array<text>"}, {"f": ["abcd"]}),
    ],
)
@pytest.mark.filterwarnings("ignore::seqmill.DataWarning")
def test_text_and_binary_data_keep_their_bytes(tmp_path: Path, given: Any, options: Any, wanted: Any) -> None:
    seqmill.write(pyarrow.table({"key": [1], "value": [given]}), tmp_path / "a.seq", **options)
    assert pairs(tmp_path / "a.seq", value_as=options.get("value_as")) == [(1, wanted)]


def test_a_partitioned_table_may_be_empty(tmp_path: Path) -> None:
    ddl = "CREATE TABLE t (id int) PARTITIONED BY (p string) STORED AS SEQUENCEFILE"
    for _ in range(2):
        seqmill.write(pyarrow.table({"id": [1], "p": ["a"]}).slice(0, 0), tmp_path / "t", ddl=ddl, overwrite=True)
        assert list(seqmill.read(tmp_path / "t", ddl=ddl)) == []


@pytest.mark.parametrize(
    ("names", "row", "words"),
    [
        (["id", "ID", "p"], [1, 2, "a"], "a column 'ID' that the table lacks"),
        (["id", "p"], [1, ""], "as null"),
        (["id", "p"], [1, "__HIVE_DEFAULT_PARTITION__"], "as null"),
    ],
)
def test_rows_that_hive_would_read_otherwise_are_refused(tmp_path: Path, names: Any, row: Any, words: str) -> None:
    table = pyarrow.table([[value] for value in row], names=names)
    with pytest.raises(seqmill.InvalidError, match=words):
        seqmill.write(table, tmp_path / "t", ddl="CREATE TABLE t (id int) PARTITIONED BY (p string)")


def test_ctrl_c_in_a_source_is_raised(tmp_path: Path) -> None:
    def batches() -> Iterator[Any]:
        yield pyarrow.record_batch(COLUMNS)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        seqmill.write(pyarrow.RecordBatchReader.from_batches(pyarrow.table(COLUMNS).schema, batches()), tmp_path / "a")
    assert list(tmp_path.iterdir()) == []
