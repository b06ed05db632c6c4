"""`open`, `create` and `MapFile`."""

import gc
import io
import pickle
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import fsspec
import numpy
import pytest
import seqmill
from support import CORPUS, numbered, output_of, pairs, program, script, write_numbered


def write_values(path: Path, kind: str, values: list[Any], **options: Any) -> Path:
    with seqmill.create(path, key="int", value=kind, **options) as out:
        out.write_all(enumerate(values))
    return path


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("text", ["", "é😀", "\0", "not UTF-8: \udcff"]),
        ("bytes", [b"", b"\0\xff"]),
        ("long", [-(2**63), 0, 2**63 - 1]),
        ("vint", [-(2**31), -113, 128]),
        ("double", [0.1, -0.0, float("inf"), float("nan")]),
        ("float", [1.5]),
        ("boolean", [True, False]),
        ("null", [None]),
        ("md5", [bytes(range(16))]),
    ],
)
def test_built_in_classes_come_back_as_they_went(tmp_path: Path, kind: str, values: list[Any]) -> None:
    assert repr(pairs(write_values(tmp_path / "a", kind, values))) == repr(list(enumerate(values)))


def test_a_type_with_parts_is_recorded_in_the_header(tmp_path: Path) -> None:
    kind = "id:ulong,tags:array<text>,sizes:map<text,int>,note:optional<bytes>,state:enum<NEW,SOLD:int>"
    first = {"id": 2**64 - 1, "tags": ["a"], "sizes": {"b": 1}, "note": None, "state": {"SOLD": 3}}
    path = write_values(tmp_path / "a", kind, [first, (1, (), [("c", 1), ("c", 2)], b"x", "NEW")], value_class="a.Item")
    second = {"id": 1, "tags": [], "sizes": [("c", 1), ("c", 2)], "note": b"x", "state": "NEW"}
    assert pairs(path) == [(0, first), (1, second)]


def test_numpys_values_are_taken(tmp_path: Path) -> None:
    path = tmp_path / "a"
    with seqmill.create(path, key="long", value="array<float>", value_class="a.Vector") as out:
        out.write(numpy.int32(7), numpy.array([0.5, 2], dtype="float32"))
    assert pairs(path) == [(7, [0.5, 2.0])]


def test_dates_times_and_decimals(tmp_path: Path) -> None:
    path = write_values(tmp_path / "a", "long", [1_000])
    wanted = {
        "days<long>": date(1972, 9, 27),
        "nanos<long>": datetime(1970, 1, 1, microsecond=1),
        "decimal<long,2>": Decimal("10.00"),
    }
    assert {kind: repr(pairs(path, value_as=kind)[0][1]) for kind in wanted} == {k: repr(v) for k, v in wanted.items()}


def test_a_time_that_python_cannot_hold_is_not_changed_unasked(tmp_path: Path) -> None:
    path = write_values(tmp_path / "a", "long", [0, 10**7 + 1])
    with pytest.raises(seqmill.InvalidError, match=r'record 2.*timestamp_unit="cut-to-micros"'):
        pairs(path, value_as="nanos<long>")
    with pytest.warns(seqmill.DataWarning, match="changed values: 1"):
        assert pairs(path, value_as="nanos<long>", timestamp_unit="cut-to-micros")[1][1].microsecond == 10_000
    with pytest.raises(seqmill.InvalidError, match="no date in the year 29349"):
        pairs(path, value_as="days<long>")


@pytest.mark.parametrize(
    ("kind", "value"),
    [("int", 2**31), ("int", "1"), ("int", 1.0), ("int", True), ("long", 2**200), ("text", 1), ("text", None),
     ("bytes", "00"), ("md5", b"short"), ("float", 1e300), ("double", 2**53 + 1), ("text", "\ud800")],
)  # fmt: skip
def test_a_value_that_does_not_fit_is_refused_alone(tmp_path: Path, kind: str, value: Any) -> None:
    with seqmill.create(tmp_path / "a", key="text", value=kind) as out:  # noqa: SIM117
        with pytest.raises(seqmill.InvalidError, match=r"value: expected .*, found the .*record 1"):
            out.write("a", value)
    assert pairs(tmp_path / "a") == []


def test_the_header_has_what_was_asked_for(tmp_path: Path) -> None:
    path = write_numbered(tmp_path / "a", 2, codec="zstd", compression="record", metadata={"by": "a=b"})
    header = seqmill.open(path).header
    assert (header.compression, header["metadata"]) == ("record", {"by": "a=b"})
    assert header.codec.endswith("ZStandardCodec")
    assert program("seqdump", path) == "0\tvalue 0\n1\tvalue 1\n"


def test_an_output_appears_whole_or_not_at_all(tmp_path: Path) -> None:
    with pytest.raises(ZeroDivisionError), seqmill.create(tmp_path / "a", key="long", value="text") as out:
        out.write_all(numbered(200_000))
        assert not (tmp_path / "a").exists()
        out.write(1 // 0, "")
    with pytest.raises(ValueError, match="discarded"):
        out.close()
    with pytest.warns(seqmill.DataWarning, match="never closed"):
        seqmill.create(tmp_path / "a", key="long", value="text").write(1, "a")
        gc.collect()
    assert list(tmp_path.iterdir()) == []


def test_an_output_is_replaced_only_when_asked(tmp_path: Path) -> None:
    path = write_numbered(tmp_path / "a", 1)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_numbered(path, 2)
    assert pairs(path) == numbered(1)
    assert pairs(write_numbered(path, 2, overwrite=True)) == numbered(2)


def test_a_name_that_promises_another_format_is_refused(tmp_path: Path) -> None:
    with pytest.raises(seqmill.UsageError, match="promises a Parquet file"):
        write_numbered(tmp_path / "a.parquet", 1)


def test_parts_roll_over(tmp_path: Path) -> None:
    folder = write_numbered(tmp_path / "parts", 10_000, compression="none", part_size="100K")
    assert len(seqmill.read(folder).files) > 1
    assert pairs(folder) == numbered(10_000)


def test_damage_says_where_and_is_never_an_end(torn: Path) -> None:
    records, found = seqmill.open(torn), []
    with pytest.raises(seqmill.DamagedError) as raised:
        found.extend(records)
    error = pickle.loads(pickle.dumps(raised.value))
    assert found == numbered(99_999)
    assert (error.path, error.record) == (str(torn), 100_000)
    assert 0 < torn.stat().st_size - error.offset < 40
    with pytest.raises(seqmill.DamagedError):
        next(records)


def test_a_missing_file(tmp_path: Path) -> None:
    for call in (seqmill.open, seqmill.read, seqmill.splits, seqmill.verify, seqmill.MapFile):
        with pytest.raises(FileNotFoundError) as raised:
            call(tmp_path / "missing")
        assert raised.value.filename == str(tmp_path / "missing")


def test_a_closed_reader_does_not_look_empty(numbers: Path) -> None:
    with seqmill.open(numbers) as records:
        next(records)
    with pytest.raises(ValueError, match="closed"):
        next(records)


def test_a_pair_has_its_file_and_partition(tmp_path: Path) -> None:
    (tmp_path / "day=1").mkdir()
    path = write_numbered(tmp_path / "day=1/a", 1)
    records = seqmill.open(tmp_path)
    assert (next(records), records.path, records.partition) == ((0, "value 0"), str(path), {"day": "1"})


def test_a_tables_row_has_no_key(tmp_path: Path) -> None:
    (tmp_path / "a").write_text("1\x01x\n")
    assert pairs(tmp_path, schema="id int, name string") == [(None, {"id": 1, "name": "x"})]


def test_a_map_writable_is_a_dict() -> None:
    path = CORPUS / "seqfile/writable-map-small.seq"
    printed = [line.split("\t")[1] for line in program("seqdump", path).splitlines()]

    def as_java(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{as_java(key)}={as_java(item)}" for key, item in value.items()) + "}"
        return "(null)" if value is None else value.hex(" ") if isinstance(value, bytes) else str(value)

    assert [as_java(value) for _, value in pairs(path)] == printed


class Unseekable:
    def __init__(self, data: bytes) -> None:
        self.read = io.BytesIO(data).read


def test_file_objects(numbers: Path) -> None:
    data = numbers.read_bytes()
    fsspec.filesystem("memory").pipe("numbers.seq", data)
    shifted = io.BytesIO(b"junk" + data)
    shifted.seek(4)
    with numbers.open("rb") as plain, fsspec.open("memory://numbers.seq") as remote:
        for file in (plain, remote, shifted, Unseekable(data)):
            assert pairs(file) == numbered(100_000)
    assert seqmill.read(io.BytesIO(data)).to_polars().height == 100_000


def test_a_file_objects_own_error_is_raised(numbers: Path) -> None:
    class Failing(io.BytesIO):
        def read(self, size: int | None = -1) -> bytes:
            if self.tell() > 500_000:
                raise ConnectionResetError("the peer has gone")
            return super().read(size)

    with pytest.raises(ConnectionResetError, match="the peer has gone"):
        pairs(Failing(numbers.read_bytes()))
    with numbers.open() as text, pytest.raises(TypeError, match="'rb'"):
        seqmill.open(text)


def test_python_exits_cleanly_in_the_middle_of_a_file_object(numbers: Path) -> None:
    code = """
        import io, sys, time, seqmill
        class Slow(io.FileIO):
            def read(self, size):
                time.sleep(0.01)
                return super().read(min(size, 20_000))
        records = seqmill.open(Slow(sys.argv[1]))
        print(next(records))
    """
    assert output_of(script(code, numbers)) == "(0, 'value 0')"


def test_a_map_file_is_a_mapping(tmp_path: Path) -> None:
    with seqmill.create(tmp_path / "a.map", key="text", value="int") as out:
        out.write_all([("", 0), ("a", 1), ("a", 2), ("b", 3), ("c", 4)])
    found = pickle.loads(pickle.dumps(seqmill.MapFile(tmp_path / "a.map")))
    assert isinstance(found, Mapping)
    assert found == dict(found) == {"": 0, "a": 1, "b": 3, "c": 4}
    assert (len(found), list(found.values()), "b" in found, "z" in found, 1 in found) == (4, [0, 1, 3, 4], 1, 0, 0)
    assert list(found.range("a", "c")) == [("a", 1), ("b", 3)]
    with pytest.raises(KeyError):
        found["z"]


def test_map_files_of_two_partitions_are_not_one_mapping(tmp_path: Path) -> None:
    for day in (1, 2):
        (tmp_path / f"day={day}").mkdir()
        write_numbered(tmp_path / f"day={day}/a.map", day)
    assert seqmill.MapFile(tmp_path / "day=2") == dict(numbered(2))
    with pytest.raises(seqmill.InvalidError, match="may share keys"):
        seqmill.MapFile(tmp_path)


def test_a_map_files_keys_must_be_in_order(tmp_path: Path) -> None:
    with (
        pytest.raises(seqmill.Error, match="ascend"),
        seqmill.create(tmp_path / "a.map", key="int", value="int") as out,
    ):
        out.write_all([(2, 0), (1, 0)])
    assert list(tmp_path.iterdir()) == []


def test_a_key_out_of_order_is_refused_alone(tmp_path: Path) -> None:
    with seqmill.create(tmp_path / "a.map", key="text", value="int") as out:
        out.write("b", 1)
        with pytest.raises(seqmill.InvalidError, match="ascend"):
            out.write("a", 2)
        out.write("c", 3)
    assert pairs(tmp_path / "a.map") == [("b", 1), ("c", 3)]


def test_the_ends_of_a_range_are_keys(tmp_path: Path) -> None:
    with seqmill.create(tmp_path / "a.map", key="bytes", value="int") as out:
        out.write_all([(b"10", 1), (b"20", 2), (b"30", 3)])
    assert pairs(tmp_path / "a.map", from_key=b"20", to_key=b"30") == [(b"20", 2)]


def test_only_pairs_and_mappings_are_taken_apart(tmp_path: Path) -> None:
    with seqmill.create(tmp_path / "a", key="text", value="text") as out:
        out.write_all({"US": "x"})
        for wrong in (["DE"], [{"key": "a", "value": "b"}]):
            with pytest.raises(TypeError, match="pair"):
                out.write_all(wrong)
    assert pairs(tmp_path / "a") == [("US", "x")]


def test_iterators_of_paths_and_unopened_files_are_inputs(tmp_path: Path) -> None:
    path = write_numbered(tmp_path / "a.seq", 2)
    assert pairs(tmp_path.glob("*.seq")) == pairs(fsspec.open(str(path))) == numbered(2)
