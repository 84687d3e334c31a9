"""Checks a trimmed library: check.py BUILD MODEL CASE.npz OTHER_MODEL...

It must be small, give Paddle's answer for the model that it was trimmed for, and refuse the others by name.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

LIMIT = 1_000_000


def main(build, model, case_file, *others):
    stripped = Path(build, "trimmed", "stripped.so")
    subprocess.run(["strip", "-o", stripped, stripped.with_name("libsampan.so")], check=True)
    size = stripped.stat().st_size
    print(f"{model}: {size:,} bytes")

    case = np.load(case_file)
    (x,) = (case[key] for key in case if key.startswith("in:"))

    def run(path):
        command = [Path(build, "sampan_trimmed_run"), path, *map(str, x.shape)]
        return subprocess.run(command, input=x.tobytes(), capture_output=True, check=False)

    result, want = run(model), case["out:0"].ravel()
    assert result.returncode == 0, result.stderr.decode()
    np.testing.assert_allclose(np.frombuffer(result.stdout, want.dtype), want, 0, 1e-4 * np.abs(want).max())
    for other in others:
        refusal = run(other)
        print(refusal.stderr.decode().strip())
        assert refusal.returncode == 1
        assert b"was trimmed for other models" in refusal.stderr
    assert size <= LIMIT, f"the limit is {LIMIT:,} bytes"


if __name__ == "__main__":
    main(*sys.argv[1:])
