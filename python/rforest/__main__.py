"""The `rf` command that comes with the wheel."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would only run once the program had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["rf", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
