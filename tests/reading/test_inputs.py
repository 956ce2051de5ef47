"""Inputs that span many chunks, come compressed, or pass a limit."""

import gzip
import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet
import pytest

ROW_LIMIT = 64 << 20


@pytest.fixture
def load(fastload, tmp_path):
    """Loads bytes under a spec of these columns, and gives the outcome."""

    def run(content, columns, *options, name="in.csv", **spec):
        columns = [{"name": column, "type": kind} for column, kind in columns.items()]
        (tmp_path / "t.json").write_text(json.dumps({"mode": "replace", "columns": columns, **spec}))
        if name != "-":
            (tmp_path / name).write_bytes(content)
        stdin = content if name == "-" else None
        return fastload("load", "t.json", name, "--to", "out.parquet", "--json", *options, stdin=stdin)

    return run


@pytest.fixture
def loaded(tmp_path):
    return lambda: pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()


def zipped(content, *others):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name in ["folder/in.csv", "__MACOSX/._in.csv", *others]:
            writer.writestr(name, content)
    return archive.getvalue()


PACKERS = {
    "in.csv.gz": lambda content: gzip.compress(content[:1000]) + gzip.compress(content[1000:]),
    "in.csv.zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "in.zip": zipped,
}
NOTES = {"id": "int", "note": "text"}


def notes(rows):
    return "id,note\n" + "".join(f'{row},"crème\n{row}"\n' for row in range(rows))


@pytest.mark.parametrize("name", PACKERS)
def test_compressed_input_reads_as_plain_input_does(load, loaded, name):
    assert load(PACKERS[name](notes(30_000).encode("utf-16")), NOTES, name=name).code == 0
    assert loaded() == {"id": list(range(30_000)), "note": [f"crème\n{row}" for row in range(30_000)]}


@pytest.mark.parametrize("name", PACKERS)
def test_a_compressed_file_that_is_cut_short_loads_nothing(load, tmp_path, name):
    outcome = load(PACKERS[name](notes(30_000).encode())[:-9], NOTES, name=name, max_invalid_rows=10)
    assert (outcome.code, (tmp_path / "out.parquet").exists()) == (3, False)


@pytest.mark.parametrize("name", ["in.csv", "-"])
def test_a_long_footer_is_skipped_wherever_a_stream_is_cut(load, loaded, name):
    # The first window of a stream, on two threads, ends within the footer.
    rows = ((4 << 20) - 20_000) // 8
    content = b"id,note\n" + b"1,abcde\n" * rows + b'2,total\n"' + b"words\n" * 8000 + b'",\n'
    assert load(content, NOTES, "--threads", "2", name=name, file={"skip_footer": 2}).code == 0
    assert loaded()["id"] == [1] * rows


def test_a_workbook_in_an_archive_is_named_as_one(load):
    assert "workbook" in load(zipped(zipped(notes(1))), NOTES, name="in.zip").report["message"]


def test_a_zip_of_several_files_is_refused(load):
    assert "2 files" in load(zipped(notes(1), "other.csv"), NOTES, name="in.zip").report["message"]


@pytest.mark.parametrize("name", ["in.csv", "-"])
def test_the_last_of_many_rows_settles_the_first(load, loaded, name):
    content = "day;litres\n" + "02/05/2022;1,250\n" * 60_000 + "19/08/2022;2,5\n"
    assert load(content.encode(), {"day": "date", "litres": "double"}, name=name).code == 0
    columns = loaded()
    assert ({str(day) for day in columns["day"]}, set(columns["litres"])) == ({"2022-05-02", "2022-08-19"}, {1.25, 2.5})


def test_a_late_contradiction_names_both_lines(load):
    content = "id,day\n1,13/05/2022\n" + "2,02/05/2022\n" * 60_000 + "3,05/13/2022\n"
    message = load(content.encode(), {"id": "int", "day": "date"}).report["message"]
    assert "line 2 " in message and "line 60003" in message


def test_rows_that_each_reopen_a_quote_each_cost_one_line(load):
    outcome = load(b"id,note\n" + b'a","b\n' * 60_000 + b"1,last\n", NOTES, max_invalid_rows=60_000)
    assert (outcome.report["rows_invalid"], outcome.report["rows_loaded"]) == (60_000, 1)


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz"])
@pytest.mark.parametrize(
    ("start", "filler", "end"),
    [(b"1,", b"x" * 1024, b"\n"), (b'1,"', b"x" * 1023 + b"\n", b'"\n')],
    ids=["on one line", "in quotes"],
)
def test_a_row_past_the_limit_is_refused(load, name, start, filler, end):
    content = b"id,note\n" + start + filler * (ROW_LIMIT // 1024 + 1) + end
    outcome = load(gzip.compress(content, 1) if name.endswith("gz") else content, NOTES, name=name)
    assert outcome.code == 1 and "line 2" in outcome.report["message"] and "64 MiB" in outcome.report["message"]


def test_a_quote_that_stays_open_past_the_row_limit_costs_one_line(load):
    rows = ROW_LIMIT // 8192 + 10
    outcome = load(b'id,note\n1,"open\n' + (b"2," + b"x" * 8190 + b"\n") * rows, NOTES, max_invalid_rows=1)
    assert (outcome.report["rows_invalid"], outcome.report["rows_loaded"]) == (1, rows)


def test_a_header_past_the_column_limit_is_refused(load):
    header = "id,note," + ",".join(f"c{index}" for index in range(16_383))
    assert "16,384" in load(f"{header}\n".encode(), NOTES).report["message"]


@pytest.mark.parametrize(
    ("codec", "file"), [("utf-8-sig", {}), ("utf-16", {}), ("cp1252", {"encoding": "windows-1252"})]
)
def test_rejects_keep_their_bytes_and_read_when_mended(fastload, load, tmp_path, codec, file):
    content = 'Title\r\nid,note\r\n1,thé\r\ntwo,"café\nnoir"\r\n3,"open\r\nEND\r\n'
    spec = {"max_invalid_rows": 2, "file": {"skip_rows": 1, "trailer": "^END$", **file}}
    assert load(content.encode(codec), NOTES, "--rejects", "bad.csv", **spec).code == 0
    rejected = 'id,note\r\ntwo,"café\nnoir"\r\n3,"open\r\n'
    assert (tmp_path / "bad.csv").read_bytes() == rejected.encode(codec)
    reasons = (tmp_path / "bad.csv.errors.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(reason)["line"] for reason in reasons] == [4, 6]

    again = load(content.encode(codec), NOTES, "--rejects", "bad.csv", **spec).report
    assert again["rejects"] != ["bad.csv"] and (tmp_path / "bad.csv").read_bytes() == rejected.encode(codec)

    (tmp_path / "bad.csv").write_bytes(rejected.replace("two", "2").replace('"open', "open").encode(codec))
    mended = fastload("check", "t.json", "bad.csv", "--mended", "--json").report
    assert (mended["status"], mended["rows_read"], mended["rows_invalid"]) == ("valid", 2, 0)
