"""A command that is left running."""

import json
import subprocess
import time
import uuid

import support


class Daemon:
    def __init__(self, *args, cwd, env=None):
        name = uuid.uuid4().hex
        self._out, self._err = cwd / f".{name}.out", cwd / f".{name}.err"
        with open(self._out, "wb") as out, open(self._err, "wb") as err:
            command = [support.BIN, *map(str, args), "--json"]
            self.process = subprocess.Popen(command, cwd=cwd, env=support.environment(env), stdout=out, stderr=err)

    @property
    def reports(self):
        """The loads that it has logged."""
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    @property
    def troubles(self):
        return self._err.read_text()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.05)
