import json
import re
import subprocess

import fastload as package
import pytest
import support

STATUSES = {"SpecError": 2, "DataError": 1, "SourceError": 3, "TargetError": 3}

NODE_CALL = """
const [name, ...args] = JSON.parse(process.argv[2]);
require(process.argv[1])[name](...args).then(
  (report) => console.log(JSON.stringify([null, report])),
  (error) => console.log(JSON.stringify([error.name, error.report])),
);
"""


def through_command(folder, call, spec, source, **options):
    flags = []
    for name, value in options.items():
        if name == "vars":
            flags += [f"--var={key}={text}" for key, text in value.items()]
        else:
            flags.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    done = support.run(call, spec, source, *flags, "--json", cwd=folder)
    return done.code, done.report


def through_python(folder, call, spec, source, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        try:
            return 0, getattr(package, call)(spec, source, **options).to_dict()
        except package.Error as error:
            return STATUSES[type(error).__name__], error.report.to_dict()


def through_node(folder, call, spec, source, **options):
    options = {re.sub("_(.)", lambda found: found[1].upper(), name): value for name, value in options.items()}
    command = ["node", "-e", NODE_CALL, support.ROOT, json.dumps([call, spec, source, options])]
    printed = subprocess.check_output(command, cwd=folder, env=support.environment())
    error, report = json.loads(printed, object_hook=in_snake_case)
    return STATUSES[error] if error else 0, report


def in_snake_case(fields):
    assert not any("_" in name for name in fields)
    return {re.sub("([A-Z])", r"_\1", name).lower(): value for name, value in fields.items()}


WAYS = [through_command, through_python, through_node]


@pytest.fixture
def ways():
    """Each makes a call in a folder, and gives the exit status that it has or stands for, and the report."""
    return WAYS


@pytest.fixture(params=WAYS)
def way(request):
    return request.param
