"""The `fastload` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the command on this process's arguments, and exit with its status."""
    # The command rolls back on Ctrl-C by itself; Python's handler would add a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command(sys.argv[1:]))


if __name__ == "__main__":
    main()
