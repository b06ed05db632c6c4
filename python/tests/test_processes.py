"""Splits, forks, threads and signals."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
import pytest
import seqmill
from support import WAREHOUSE, numbered, output_of, pairs, script, write_numbered


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_share_out_splits(numbers: Path, method: str) -> None:
    splits = seqmill.splits(numbers, "400K")
    assert len(splits) > 4 and sum(split.size for split in splits) == numbers.stat().st_size
    # The parent's threads have been at work.
    assert len(pairs(numbers)) == 100_000
    with multiprocessing.get_context(method).Pool(2) as pool:
        shares = pool.map_async(pairs, splits).get(120)
    assert [pair for share in shares for pair in share] == numbered(100_000)


def test_a_split_carries_its_table() -> None:
    table, options = WAREHOUSE / "tables/mixed", {"ddl": (WAREHOUSE / "tables.sql").read_text(), "table": "mixed"}
    splits = pickle.loads(pickle.dumps(seqmill.splits(table, 1000, **options)))
    assert len(splits) > 1
    assert repr([row for split in splits for row in seqmill.read(split)]) == repr(list(seqmill.read(table, **options)))
    assert list(seqmill.read(splits[0], columns=["id"]).schema) == ["id"]


def test_splits_refuse_what_would_repeat_or_lose_rows(tmp_path: Path) -> None:
    path = write_numbered(tmp_path / "a", 10)
    (split,) = seqmill.splits(path)
    for options in ({"limit": 1}, {"salvage": True}, {"sample": 2}):
        for call in (seqmill.splits, lambda _, **options: seqmill.read(split, **options)):
            with pytest.raises(seqmill.UsageError, match="has no splits"):
                call(path, **options)
    write_numbered(path, 20, overwrite=True)
    with pytest.raises(seqmill.ConflictError, match="has changed"):
        seqmill.read(split)


def test_what_a_fork_inherits_works_or_says_why_not(numbers: Path, tmp_path: Path) -> None:
    code = """
        import os, sys, seqmill
        numbers, folder = sys.argv[1:]
        seqmill.convert(numbers, f"{folder}/a.map")
        rows, found = seqmill.read(numbers), seqmill.MapFile(f"{folder}/a.map")
        records, in_file = seqmill.open(numbers), seqmill.read(open(numbers, "rb"))
        out = seqmill.create(f"{folder}/out", key="int", value="int")
        out.write(1, found[7] and 2)
        next(records)
        if os.fork() == 0:
            print(len(list(rows)), found[99_999])
            for call in (lambda: next(records), lambda: out.write(3, 4), out.close, lambda: list(in_file)):
                try:
                    call()
                except seqmill.UsageError as error:
                    print("process" in str(error))
            sys.exit()
        assert os.wait()[1] == 0
        out.close()
        print(len(list(records)), list(seqmill.open(f"{folder}/out")))
    """
    lines = output_of(script(code, numbers, tmp_path)).splitlines()
    assert lines == ["100000 value 99999", "True", "True", "True", "True", "99999 [(1, 2)]"]


@pytest.fixture
def s3(numbers: Path) -> Iterator[dict[str, str]]:
    """The environment of a process whose S3 is a server on this machine, with `s3://bucket/numbers.seq`."""
    data = numbers.read_bytes()

    class Bucket(BaseHTTPRequestHandler):
        def do_HEAD(self) -> bytes:
            if self.path != "/bucket/numbers.seq":
                self.send_error(404)
                return b""
            first, last = map(int, self.headers.get("Range", f"bytes=0-{len(data)}")[6:].split("-"))
            body = data[first : last + 1]
            self.send_response(206 if "Range" in self.headers else 200)
            self.send_header("Content-Range", f"bytes {first}-{first + len(body) - 1}/{len(data)}")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
            self.send_header("ETag", '"1"')
            self.end_headers()
            return body

        def do_GET(self) -> None:
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        threading.Thread(target=server.serve_forever).start()
        yield {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ALLOW_HTTP": "true",
        }
        server.shutdown()


def test_s3_is_read_after_a_fork(s3: dict[str, str]) -> None:
    code = """
        import multiprocessing, seqmill
        def total(split):
            return sum(key for key, _ in seqmill.open(split))
        splits = seqmill.splits("s3://bucket/numbers.seq", "1M")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(len(splits), sum(pool.map(total, splits)))
    """
    assert output_of(script(code), env=s3) == f"3 {sum(range(100_000))}"


# Each waits for a pipe whose writer is a thread of the same interpreter.
WAITS = {
    "open": "list(seqmill.open(pipe))",
    "read": "seqmill.read(pipe)",
    "convert": "seqmill.convert(pipe, f'{folder}/out')",
    "sort": "seqmill.sort(pipe, f'{folder}/out')",
    "verify": "seqmill.verify(pipe)",
}
PIPED = """
    import os, signal, sys, threading, seqmill
    numbers, folder, is_interrupted = sys.argv[1:]
    os.mkfifo(pipe := f"{{folder}}/pipe")
    def feed():
        with open(pipe, "wb") as file:
            file.write(open(numbers, "rb").read())
            if is_interrupted:
                os.kill(os.getpid(), signal.SIGINT)
                threading.Event().wait()
    threading.Thread(target=feed, daemon=True).start()
    try:
        {}
        print("ended")
    except KeyboardInterrupt:
        print("interrupted", os.listdir(folder))
"""


@pytest.mark.parametrize("call", WAITS)
def test_other_threads_run_during_work(numbers: Path, tmp_path: Path, call: str) -> None:
    assert output_of(script(PIPED.format(WAITS[call]), numbers, tmp_path, "")) == "ended"


@pytest.mark.parametrize("call", WAITS)
def test_ctrl_c_stops_work_and_leaves_nothing(numbers: Path, tmp_path: Path, call: str) -> None:
    printed = output_of(script(PIPED.format(WAITS[call]), numbers, tmp_path, "yes"), preexec_fn=heed_ctrl_c)
    assert printed == "interrupted ['pipe']"


def heed_ctrl_c() -> None:
    """A shell's background job ignores it, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize(
    "call",
    [
        "rows.to_arrow()",
        "rows.to_polars()",
        "pyarrow.table(rows)",
        "duckdb.sql('select sum(key) from rows').fetchall()",
    ],
)
def test_ctrl_c_stops_an_arrow_stream(numbers: Path, call: str) -> None:
    code = f"""
        import io, sys, duckdb, polars, pyarrow, seqmill
        class Announcing(io.FileIO):
            def read(self, size):
                if self.tell() > 2_000_000:
                    print("reading", flush=True)
                return super().read(size)
        rows = seqmill.read([Announcing(sys.argv[1]), *[sys.argv[1]] * 5000], columns=["key"])
        try:
            try:
                {call}
                print("ended")
            finally:
                print("stopped")
        except BaseException as error:
            print(type(error).__name__)
    """
    options: dict[str, Any] = {"stdout": subprocess.PIPE, "text": True, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen(script(code, numbers), **options) as process:
        try:
            assert process.stdout.readline() == "reading\n"
            os.kill(process.pid, signal.SIGINT)
            printed = process.communicate(timeout=60)[0]
            assert "KeyboardInterrupt" in printed and "ended" not in printed
        finally:
            process.kill()


def test_splits_take_any_file_name(tmp_path: Path) -> None:
    write_numbered(tmp_path / os.fsdecode(b"a\xff.seq"), 3)
    assert [pairs(split) for split in seqmill.splits(tmp_path)] == [numbered(3)]


def test_parquet_is_split_by_row_group(tmp_path: Path) -> None:
    table = pyarrow.table({"n": range(100_000)})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", row_group_size=10_000)
    shares = [pyarrow.table(seqmill.read(split)) for split in seqmill.splits(tmp_path / "a.parquet", "100K")]
    assert sum(share.num_rows > 0 for share in shares) > 3
    assert pyarrow.concat_tables(shares) == table
