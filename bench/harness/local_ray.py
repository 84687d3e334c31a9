"""A Ray cluster that talks to nothing beyond this machine. Import this before Ray."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

# Despite its name, the second keeps Ray to the loopback address on any system.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
# On a busy machine, workers that start in advance make the node miss its own deadline.
_LATE_WORKERS = {"enable_worker_prestart": False, "prestart_worker_first_driver": False}


@contextmanager
def cluster(cpus: int) -> Iterator[None]:
    import ray
    import ray.data

    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        # Without this file, Ray asks the clouds' metadata services where it is, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        with mock.patch.dict(os.environ, HOME=home):
            ray.init(
                "local",
                num_cpus=cpus,
                object_store_memory=200 << 20,
                include_dashboard=False,
                _temp_dir=home,
                _system_config=_LATE_WORKERS,
            )
        ray.data.DataContext.get_current().enable_progress_bars = False
        try:
            yield
        finally:
            ray.shutdown()
