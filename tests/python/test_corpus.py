"""Real models, against the outputs that Paddle gave. The shared folder's checker holds the tolerances."""

import subprocess
import sys


def test_float_models_match_paddle(corpus, shared):
    command = [sys.executable, "-B", shared / "tools" / "check.py", corpus, "float"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
