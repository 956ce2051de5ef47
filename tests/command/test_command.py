import json
import os
import pty
import signal
import subprocess
import sys

import jsonschema
import pytest
import tomllib
from support import BIN, ROOT, environment, orders


def test_an_invalid_row_is_shown_as_a_compiler_would(fastload, tmp_path):
    orders.write(tmp_path, 3, bad={2})
    done = fastload("load", "orders.json", "orders.csv")
    assert done.code == 1
    assert (
        "qty: expected a whole number\n --> orders.csv:3\n  |\n3 | 2,many,order 2\n  |   ^^^^\n  = help: " in done.err
    )


def test_a_spec_error_shows_its_line(fastload, tmp_path):
    (tmp_path / "s.toml").write_text("[[columns]]\nname = 'id'\ntype = 'int'\nrequird = true\n")
    done = fastload("check", "s.toml", "-")
    assert done.code == 2
    assert "s.toml:4: " in done.err
    assert "did you mean `required`?\n  |\n4 | requird = true\n  | ^^^^^^^^^^^^^^\n" in done.err


@pytest.mark.parametrize("args", [["check"], ["check", "--json"], ["preview"], ["preview", "--json"]])
def test_a_file_cannot_steer_the_terminal(fastload, tmp_path, args):
    orders.write(tmp_path, 0)
    hostile = "\x1b[2J\x9b\u202e\x07"
    (tmp_path / "f\x1b.csv").write_text(f"id,qty,note,{hostile}\n1,{hostile},a,\n2,2,{hostile},\n")
    done = fastload(*args, "orders.json", "f\x1b.csv")
    assert "202e" in done.out + done.err
    assert not set(done.out + done.err) & set("\x1b\x9b\u202e\x07")


def test_a_long_row_is_cut_around_its_fault(fastload, tmp_path):
    orders.write(tmp_path, 0)
    done = fastload("check", "orders.json", "-", stdin=f"note,qty,id\n{'é' * 500},many,{' ' * 500}1\n")
    row, carets = done.err.splitlines()[3:5]
    assert len(row) < 120
    assert row.index("many") == carets.index("^^^^")


def test_check_lists_every_problem_and_ends_with_a_summary(fastload, tmp_path):
    orders.write(tmp_path, 1500, bad=range(1, 1201))
    done = fastload("check", "orders.json", "orders.csv")
    assert done.code == 1
    assert all(f"orders.csv:{line}" in done.err for line in range(2, 1002))
    assert "200 more" in done.err
    assert done.out.splitlines()[-1].split()[:4] == ["1200", "qty", "orders.csv:2", "expected"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["orders.csv", "orders.json"]


def test_check_needs_no_variable_that_it_does_not_use(fastload, tmp_path):
    orders.write(tmp_path, 1, target="${UNSET}", path="${UNSET}")
    assert fastload("check", "orders.json", "orders.csv").code == 0
    assert fastload("load", "orders.json", "orders.csv").code == 2


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["load", "orders.json", "empty.csv"], 1, "empty"),
        (["load"], 2, "<SPEC>"),
        (["lode"], 2, "lode"),
        (["load", "orders.json", "orders.csv", "--mode", "apend"], 2, "`append`"),
        (["load", "orders.json", "orders.csv", "--threads", "0"], 2, "threads"),
        (["load", "orders.json", "orders.csv", "--var", "x"], 2, "NAME=VALUE"),
        (["load", "absent.toml", "orders.csv"], 2, "absent.toml"),
        (["load", "orders.json", "absent.csv"], 3, "absent.csv"),
        (["load", "orders.json", "orders.csv", "--to", "folder.db"], 3, "folder.db"),
    ],
)
def test_a_failure_has_its_status_and_with_json_its_report(fastload, tmp_path, args, code, cause):
    orders.write(tmp_path, 1)
    (tmp_path / "empty.csv").touch()
    (tmp_path / "folder.db").mkdir()
    plain, as_json = fastload(*args), fastload(*args, "--json")
    assert (plain.code, as_json.code, as_json.report["status"]) == (code, code, "failed")
    assert cause in plain.err
    assert cause in as_json.report["message"]


@pytest.mark.parametrize("command", [["schema"], ["run"], ["check"], ["load", "s", "--threads"]])
def test_a_misplaced_url_keeps_its_password(fastload, command):
    done = fastload(*command, "postgres://me:hunter2@127.0.0.1/db")
    assert done.code == 2
    assert "hunter2" not in done.out + done.err


def test_variables_come_from_the_call_and_then_the_environment(fastload, tmp_path):
    orders.write(tmp_path, 1, table="${a}_${b}")
    done = fastload("load", "orders.json", "orders.csv", "--var", "a=x=1", "--json", env={"a": "no", "b": "y"})
    assert done.report["table"] == "x=1_y"


def test_preview_shows_typed_values(fastload, tmp_path):
    kinds = {"n": "decimal(6,2)", "at": "timestamptz", "id": "uuid", "raw": "binary"}
    (tmp_path / "s.json").write_text(json.dumps({"columns": [{"name": n, "type": t} for n, t in kinds.items()]}))
    uuid = "5b1e7c90-3d2a-4f68-9a41-c07e2d6b8f13"
    data = f"n,at,id,raw\n(1.5),2024-01-31T12:00:00+01:00,{uuid},0xFF\n2,,,\n3,,,\n"
    shown = fastload("preview", "s.json", "-", "-n", "2", stdin=data).out
    first = ["-1.50", "2024-01-31T11:00:00Z", uuid, "ff"]
    assert [line.split() for line in shown.splitlines()] == [
        [*kinds],
        [*kinds.values()],
        first,
        ["2.00", *["NULL"] * 3],
    ]
    assert fastload("preview", "s.json", "-", "-n", "1", "--json", stdin=data).report["rows"] == [first]


def test_count_counts_records(fastload):
    data = 'id,note\n1,"two\nlines"\n\n2,b\n'
    assert fastload("count", "-", stdin=data).out == "2\n"
    assert fastload("count", "-", "--json", stdin=data).report["rows_read"] == 2


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", [[BIN], [sys.executable, "-m", "fastload"], ["node", ROOT / "node" / "bin.js"]])
def test_a_signal_rolls_back(tmp_path, command, sent):
    spec, _ = orders.write(tmp_path, 0, mode="refill", audit=False, batch_rows=100)
    target = orders.create_table(tmp_path)
    args = [*command, "load", spec, "-", "--to", target, "--json"]
    with subprocess.Popen(args, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment(), text=True) as load:
        load.stdin.write(orders.text(20_000))
        load.stdin.flush()
        orders.wait_for_first_write(target)
        load.send_signal(sent)
        assert (json.load(load.stdout)["status"], load.wait()) == ("failed", 130)
    assert orders.stored(target) == orders.OLD_ROWS


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ("--help", 0),
        ("completions bash", 0),
        ("preview orders.json orders.csv", 0),
        ("check orders.json orders.csv", 1),
    ],
)
def test_closed_pipes_change_no_status(tmp_path, args, code):
    orders.write(tmp_path, 30, bad={20})
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.call([BIN, *args.split()], cwd=tmp_path, stdout=writing, stderr=writing) == code
    os.close(writing)


def test_progress_is_drawn_on_a_terminal_only(fastload, tmp_path):
    spec, data = orders.write(tmp_path, 10)
    assert fastload("check", spec, data).err == ""
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [BIN, "check", spec, "-"], stdin=subprocess.PIPE, stderr=terminal, env={"TERM": "xterm"}
    ) as run:
        drawn = os.read(screen, 1000)
        run.communicate(data.read_bytes())
    os.close(screen)
    os.close(terminal)
    assert b"0 rows" in drawn


def test_completions_know_the_options(fastload):
    assert "--max-invalid-rows" in fastload("completions", "zsh").out


def test_the_schema_in_the_docs_is_current(fastload):
    kept = (ROOT / "docs" / "spec.schema.json").read_text()
    assert fastload("schema").out == kept, "run: fastload schema > docs/spec.schema.json"


def test_the_schema_takes_the_examples_and_no_unknown_key(fastload):
    validator = jsonschema.Draft202012Validator(fastload("schema").report)
    for name in ("payments", "accounts"):
        validator.validate(tomllib.loads((ROOT / "examples" / f"{name}.toml").read_text()))
    assert not validator.is_valid(orders.SPEC | {"tabel": "a"})


def test_the_example_job_loads_and_can_run_again(fastload, tmp_path):
    for _ in range(2):
        report = fastload("run", ROOT / "examples" / "nightly.toml", "--json").report
        assert [(load["table"], load["rows_loaded"]) for load in report["loads"]] == [("accounts", 4), ("payments", 7)]
        assert (report["status"], report["rows_loaded"], report["rows_invalid"]) == ("loaded", 11, 1)
    refund = (1004, "10001", "Orchard Foods", "-12.50", "refunded", "2025-01-13", "payments.txt")
    assert orders.stored(tmp_path / "fastload.db", "payments")[3] == refund
