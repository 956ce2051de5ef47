"""One small table, the files that fill it, and what each mode should make of them."""

import json
import subprocess

from . import BIN, environment, run

MODES = ["create", "replace", "refill", "append", "append_new", "merge", "sync"]
KEYED_MODES = ["append_new", "merge", "sync"]
COLUMNS = [{"name": "id", "type": "int"}, {"name": "name", "type": "varchar(20)"}, {"name": "cents", "type": "int"}]
DEFINITION = "id int NOT NULL PRIMARY KEY, name varchar(20), cents int CHECK (cents >= 0)"
#: Each row's `cents` points at another row.
TREE = f"{DEFINITION}, FOREIGN KEY (cents) REFERENCES ledger (id)"
OLD = [(number, "old", 1) for number in range(1, 21)]


def new_rows(mode, count):
    """Rows that share ten keys with the old ones, unless the mode only adds."""
    first = 21 if mode == "append" else 11
    return [(number, f"new {number}", number % 97) for number in range(first, first + count)]


def outcome(mode, new):
    match mode:
        case "append" | "append_new":
            return OLD + [row for row in new if row[0] > 20]
        case "merge":
            return OLD[:10] + new
    return new


class Ledger:
    """Loads rows into the table `ledger` of a database."""

    def __init__(self, db, folder):
        self.db = db
        self.folder = folder

    def create(self, rows=OLD, definition=DEFINITION):
        self.db.execute(f"CREATE TABLE ledger ({definition})")
        if rows:
            self.db.execute(f"INSERT INTO ledger (id, name, cents) VALUES {', '.join(map(str, rows))}")

    def prepare(self, mode):
        """Creates the table as the mode expects to find it, and returns its rows."""
        rows = [] if mode == "create" else OLD
        self.create(rows)
        return rows

    def rows(self):
        return self.db.query("SELECT id, name, cents FROM ledger ORDER BY id")

    def write(self, rows, *, name="ledger", **spec):
        """Writes NAME.json and NAME.csv, and returns the arguments that load them. None is NULL."""
        spec = {"table": name, "columns": COLUMNS, "file": {"delimiter": ",", "multiline": True}} | spec
        if spec.get("mode") in KEYED_MODES:
            spec.setdefault("key", ["id"])
        header = [column["name"] for column in spec["columns"]]
        lines = (",".join(map(field, row)) + "\n" for row in [header, *rows])
        (self.folder / f"{name}.json").write_text(json.dumps(spec))
        (self.folder / f"{name}.csv").write_bytes("".join(lines).encode())
        return ["load", f"{name}.json", f"{name}.csv"]

    def run(self, *args, to=None, env=None):
        return run(*args, "--to", to or self.db.url, "--json", cwd=self.folder, env=env)

    def load(self, rows, *, to=None, **spec):
        return self.run(*self.write(rows, **spec), to=to)

    def loaded(self, rows, **options):
        """The report of a load that must succeed."""
        done = self.load(rows, **options)
        assert done.code == 0, done.out + done.err
        return done.report

    def start(self, *args):
        command = [BIN, *args, "--to", self.db.url, "--json"]
        return subprocess.Popen(
            command, cwd=self.folder, env=environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )


def field(value):
    if value is None:
        return ""
    return '"' + value.replace('"', '""') + '"' if isinstance(value, str) else str(value)


def columns(**types):
    return [{"name": name, "type": kind} for name, kind in types.items()]
