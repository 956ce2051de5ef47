"""What the end-to-end tests share."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("FASTLOAD_BIN", ROOT / "target" / "debug" / "fastload")).resolve()


@dataclass
class Outcome:
    """How one run of the command ended."""

    code: int
    out: str
    err: str

    @property
    def report(self):
        """What `--json` printed."""
        return json.loads(self.out)


def environment(extra=None):
    """This process's environment, less the settings that would send a test's load elsewhere."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("FASTLOAD_")}
    return kept | {name: str(value) for name, value in (extra or {}).items()}


def run(*args, cwd, stdin=None, env=None):
    """Run the command to its end. `stdin` is text or bytes."""
    given = stdin.encode() if isinstance(stdin, str) else stdin or b""
    done = subprocess.run(
        [BIN, *map(str, args)],
        cwd=cwd,
        input=given,
        env=environment(env),
        capture_output=True,
        timeout=300,
        check=False,
    )
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())
