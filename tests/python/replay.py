"""Runs one stored example again, without Paddle: replay.py FOLDER [terms=N] [OPTION=VALUE...]"""

import ast
import contextlib
import functools
import sys

from oracle.compare import assert_all_close, verify


def main(folder, *settings):
    options = dict(setting.split("=") for setting in settings)
    for name, text in options.items():
        with contextlib.suppress(ValueError):
            options[name] = ast.literal_eval(text)
    verify(folder, functools.partial(assert_all_close, terms=options.pop("terms", 1)), options)
    print("Sampan agrees with Paddle")


if __name__ == "__main__":
    main(*sys.argv[1:])
