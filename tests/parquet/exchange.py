"""Other programs must read seqmill's tables, and seqmill theirs. Start it with ./run."""

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

# Imported by name, so that the type checker needs none of these packages.
pa: Any = import_module("pyarrow")
pq: Any = import_module("pyarrow.parquet")

Row = dict[str, Any]

SCHEMA = (
    "id bigint, ratio float, score double, price decimal(9,2), total decimal(30,4), day date,"
    " seen timestamp, name string, tags array<string>, place struct<x:double,y:string>,"
    " counts map<string,int>, year int"
)
LINES = {
    2024: "1|0.25|-1e100|1.50|12345678901234567890.0001|1582-10-04|9999-12-31 23:59:59.999999"
    '|Zoë, "Z"|a\x02\\N|0.5\x02\\N|k\x031',
    2025: "2" + "|\\N" * 10,
}
FULL: Row = {
    "id": 1,
    "ratio": 0.25,
    "score": -1e100,
    "price": Decimal("1.50"),
    "total": Decimal("12345678901234567890.0001"),
    "day": date(1582, 10, 4),
    "seen": datetime.max,
    "name": 'Zoë, "Z"',
    "tags": ["a", None],
    "place": {"x": 0.5, "y": None},
    "counts": {"k": 1},
    "year": 2024,
}
ROWS = [FULL, dict.fromkeys(FULL) | {"id": 2, "year": 2025}]
STRINGS: list[Row] = [
    {"id": "007", "text": 'a, "b"\nc'},
    {"id": "1.10", "text": ""},
    {"id": "é", "text": None},
]


def convert(source: Path, output: Path, *flags: str) -> Path:
    command = [os.environ["SEQMILL"], "convert", str(source), "-o", str(output), "-q", *flags]
    subprocess.run([*command, "--overwrite"], check=True)
    return output


def comparable(rows: list[Row]) -> list[Row]:
    """The rows in order of id, with each library's form of a map as a dict."""
    for row in rows:
        if isinstance(row["counts"], list):
            pairs = (pair.values() if isinstance(pair, dict) else pair for pair in row["counts"])
            row["counts"] = dict(map(tuple, pairs))
    return sorted(rows, key=lambda row: row["id"])


class Exchange(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.table = self.folder / "table"
        for year, line in LINES.items():
            text = self.folder / "line.txt"
            text.write_text(line.replace("|", "\x01") + "\n", encoding="utf-8")
            (self.table / f"year={year}").mkdir(parents=True)
            convert(text, self.table / f"year={year}" / "000000_0", "--to", "seq")
        self.lake = self.ours("lake", "--to", "parquet", "--part-size", "128M")
        self.parts = f"{self.lake}/*/*.parquet"

    def ours(self, name: str, *flags: str) -> Path:
        return convert(self.table, self.folder / name, "--schema", SCHEMA, *flags)

    def lake_by_code(self) -> Path:
        """Partition values whose type a reader guesses wrongly. The manual says how to tell it."""
        for code in ["007", "__HIVE_DEFAULT_PARTITION__"]:
            (self.folder / "codes" / f"code={code}").mkdir(parents=True)
            (self.folder / "codes" / f"code={code}" / "000000_0").write_text("1\n")
        flags = ["--schema", "id int", "--to", "parquet", "--part-size", "128M"]
        return convert(self.folder / "codes", self.folder / "by-code", *flags)

    def our_csv(self) -> Path:
        pq.write_table(pa.Table.from_pylist(STRINGS), self.folder / "strings.parquet")
        return convert(self.folder / "strings.parquet", self.folder / "ours.csv")

    def assert_rows(self, rows: list[Row]) -> None:
        self.assertEqual(comparable(rows), ROWS)

    def assert_we_read(self, name: str, write: Callable[[Path], object]) -> None:
        """`write` saves the rows, and they must be the same after we have rewritten them."""
        write(self.folder / name)
        for output, read in [("back.parquet", pq.read_table), ("back.arrow", read_stream)]:
            with self.subTest(name=name, output=output):
                self.assert_rows(read(convert(self.folder / name, self.folder / output)).to_pylist())

    def assert_we_read_csv(self, write: Callable[[Path], object], rows: list[Row]) -> None:
        write(self.folder / "theirs.csv")
        lines = convert(self.folder / "theirs.csv", self.folder / "theirs.json").read_bytes()
        self.assertEqual([json.loads(line) for line in lines.splitlines()], rows)


def read_stream(path: Path) -> Any:
    return pa.ipc.open_stream(path.read_bytes()).read_all()


class Pyarrow(Exchange):
    def test_reads_ours(self) -> None:
        self.assert_rows(pq.read_table(self.lake).to_pylist())
        self.assert_rows(read_stream(self.ours("ours.arrow")).to_pylist())

    def test_we_read_theirs(self) -> None:
        table = pq.read_table(self.ours("ours.parquet"))
        for codec in ["none", "snappy", "gzip", "zstd", "lz4"]:
            self.assert_we_read("t.parquet", partial(pq.write_table, table, compression=codec))
        as_hive = {"use_deprecated_int96_timestamps": True, "write_page_checksum": True}
        self.assert_we_read("t.parquet", partial(pq.write_table, table, **as_hive))
        self.assert_we_read("t.arrow", partial(import_module("pyarrow.feather").write_feather, table))
        write_csv = import_module("pyarrow.csv").write_csv
        self.assert_we_read_csv(partial(write_csv, pa.Table.from_pylist(STRINGS)), STRINGS)

    def test_types_that_hadoop_lacks_are_kept(self) -> None:
        columns = {
            "zoned": pa.array([5], pa.timestamp("us", "Asia/Tokyo")),
            "unsigned": pa.array([2**64 - 1], pa.uint64()),
            "time": pa.array([5], pa.time64("us")),
            "id": pa.array([bytes(range(16))], pa.uuid()),
            "seconds": pa.array([5], pa.duration("s")),
            "millis": pa.array([[5]], pa.list_(pa.field("element", pa.duration("ms")))),
            "json": pa.array([' {"a": 1.10}'], pa.json_()),
        }
        theirs = self.folder / "t.parquet"
        pq.write_table(pa.table(columns), theirs)
        ours = convert(theirs, self.folder / "back.parquet")
        self.assertEqual(pq.read_table(ours), pa.table(columns))
        as_text = "select typeof(columns(*)), columns(*)::varchar from '{}'"
        seen = [import_module("duckdb").sql(as_text.format(path)).fetchall() for path in (ours, theirs)]
        self.assertEqual(seen[0], seen[1])

    def test_a_page_that_fails_its_checksum_is_an_error(self) -> None:
        path = self.folder / "t.parquet"
        options = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
        pq.write_table(pa.table({"a": ["sound"]}), path, **options)
        path.write_bytes(path.read_bytes().replace(b"sound", b"wound"))
        with self.assertRaises(subprocess.CalledProcessError):
            convert(path, self.folder / "t.json")


class Pandas(Exchange):
    def setUp(self) -> None:
        super().setUp()
        self.pandas: Any = import_module("pandas")

    def test_is_told_partition_types(self) -> None:
        types = import_module("pyarrow.dataset").partitioning(pa.schema([("code", pa.string())]), flavor="hive")
        codes = self.pandas.read_parquet(self.lake_by_code(), partitioning=types)["code"]
        self.assertCountEqual(codes.fillna("null"), ["007", "null"])

    def test_reads_ours(self) -> None:
        frame = self.pandas.read_parquet(self.lake, dtype_backend="pyarrow")
        self.assert_rows(pa.Table.from_pandas(frame).to_pylist())
        self.assertEqual(sorted(self.pandas.read_parquet(self.lake)["id"]), [1, 2])

    def test_we_read_theirs(self) -> None:
        frame = self.pandas.read_parquet(self.ours("ours.parquet"), dtype_backend="pyarrow")
        self.assert_we_read("t.parquet", frame.to_parquet)
        self.assert_we_read("t.arrow", frame.to_feather)
        self.assert_we_read_csv(self.pandas.DataFrame(STRINGS[:1]).to_csv, [{"_c0": "0"} | STRINGS[0]])


class DuckDb(Exchange):
    def setUp(self) -> None:
        super().setUp()
        self.database: Any = import_module("duckdb").connect()
        self.addCleanup(self.database.close)

    def rows(self, relation: Any) -> list[Row]:
        return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]

    def test_is_told_partition_types(self) -> None:
        table = f"read_parquet('{self.lake_by_code()}/**/*.parquet', hive_types={{'code': VARCHAR}})"
        self.assertCountEqual(self.database.sql(f"select code from {table}").fetchall(), [("007",), (None,)])

    def test_reads_ours(self) -> None:
        self.assert_rows(self.rows(self.database.read_parquet(self.parts, hive_partitioning=True)))
        query = "from read_csv($path, all_varchar = true, allow_quoted_nulls = false)"
        strings = self.database.sql(query, params={"path": str(self.our_csv())})
        self.assertEqual(self.rows(strings), STRINGS)

    def test_we_read_theirs(self) -> None:
        rows = self.database.read_parquet(self.parts, hive_partitioning=True)
        self.assert_we_read("t.parquet", lambda path: rows.write_parquet(str(path)))
        strings = self.database.from_arrow(pa.Table.from_pylist(STRINGS))
        self.assert_we_read_csv(lambda path: strings.write_csv(str(path)), STRINGS)


class Polars(Exchange):
    def setUp(self) -> None:
        super().setUp()
        self.polars: Any = import_module("polars")

    def test_is_told_partition_types(self) -> None:
        parts, types = f"{self.lake_by_code()}/**/*.parquet", {"code": self.polars.String}
        frame = self.polars.read_parquet(parts, hive_partitioning=True, hive_schema=types)
        self.assertCountEqual(frame["code"].to_list(), ["007", None])

    def test_reads_ours(self) -> None:
        self.assert_rows(self.polars.read_parquet(self.lake).to_dicts())
        rows = self.polars.read_ipc_stream(self.ours("ours.arrow")).to_dicts()
        # Polars 1.35 reads a null map in any Arrow stream as an empty one.
        self.assert_rows([row | {"counts": row["counts"] or None} for row in rows])
        self.assertEqual(self.polars.read_csv(self.our_csv(), infer_schema=False).to_dicts(), STRINGS)

    def test_we_read_theirs(self) -> None:
        frame = self.polars.read_parquet(self.lake).rechunk().cast({"name": self.polars.Categorical})
        self.assert_we_read("t.parquet", frame.write_parquet)
        self.assert_we_read("t.arrow", frame.write_ipc)
        self.assert_we_read("t.arrow", partial(frame.write_ipc_stream, compression="zstd"))
        self.assert_we_read_csv(self.polars.DataFrame(STRINGS).write_csv, STRINGS)


class DataFusion(Exchange):
    def test_reads_ours(self) -> None:
        context = import_module("datafusion").SessionContext()
        frame = context.read_parquet(f"{self.lake}/", table_partition_cols=[("year", pa.int32())])
        # DataFusion 50 reads a null struct in any Parquet file as a struct of nulls.
        self.assertEqual(comparable(frame.to_pylist()), [FULL, ROWS[1] | {"place": {"x": None, "y": None}}])


if __name__ == "__main__":
    unittest.main()
