"""The `sampan` command: the stand-alone program's code, with hub names resolved by Python."""

import signal
import sys

from . import _arguments, _native


def main() -> int:
    # Python would act on these only once the C++ code returned, and then with a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _native.run_command(sys.argv[1:], _arguments.locate)


if __name__ == "__main__":
    sys.exit(main())
