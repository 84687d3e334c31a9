"""sampan.ray on a cluster of this machine. scripts/test-ray runs this."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[3] / "bench"))
from harness import local_ray  # isort: skip
import pyarrow.parquet as pq
import sampan.ray
from sampan.ray import _job, _parts, _pool, _workers

MODELS = {"det": "builtin", "rec": "builtin"}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with local_ray.cluster(2):
        yield


@pytest.fixture
def scans(strips, tmp_path):
    """A folder, and the text of each of its 33 pages."""
    pictures, texts = strips
    folder = tmp_path / "scans"
    folder.mkdir()
    expected = {}
    for name, count in [("a.pdf", 24), ("b.tif", 6), ("c.png", 1), ("页.png", 1), ("\udcff.png", 1)]:
        first, *rest = (pictures[index % 3].copy() for index in range(count))
        first.save(folder / name, save_all=True, append_images=rest, resolution=144, dpi=(144, 144))
        stored = str(folder / name).replace("\udcff", "\\udcff")
        expected |= {(stored, index + 1): texts[index % 3] for index in range(count)}
    return folder, expected


def written(output):
    """Sorted, with any repeats."""
    if any(output.glob("*.parquet")):
        records = pq.read_table(output).to_pylist()
    else:
        records = [
            json.loads(line) for part in output.glob("*.jsonl") for line in part.read_bytes().splitlines()
        ]
    assert all(record["text"] == "\n".join(line["text"] for line in record["lines"]) for record in records)
    return sorted(((record["image"], record["page"]), record["text"]) for record in records)


def after_pages(monkeypatch, count=None, action=None):
    add, seen = _parts.Parts.add, []

    def counting(parts, record):
        seen.append(record)
        is_new = add(parts, record)
        if len(seen) == count:
            action()
        return is_new

    monkeypatch.setattr(_parts.Parts, "add", counting)
    monkeypatch.setattr(_parts, "PAGES_PER_PART", 4)
    monkeypatch.setattr(_parts, "SECONDS_PER_PART", float("inf"))
    return seen


def test_a_worker_killed_halfway_loses_and_repeats_no_page(scans, tmp_path, monkeypatch):
    folder, expected = scans
    killed = tmp_path / "killed"

    class MortalReader(_workers.Reader):
        def _read(self, document, number):
            if number == 17 and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super()._read(document, number)

    monkeypatch.setattr(_job, "Reader", MortalReader)
    seen = after_pages(monkeypatch)
    # With one worker, the job can end only if that comes back.
    assert sampan.ray.ocr(folder, tmp_path / "out", workers=1, **MODELS) == (33, 0, [])
    assert written(tmp_path / "out") == sorted(expected.items())
    assert len(seen) == 33 and killed.exists()


def test_a_page_that_kills_its_worker_is_named_and_the_job_goes_on(scans, tmp_path, monkeypatch):
    folder, expected = scans

    class FragileReader(_workers.Reader):
        def _read(self, document, number):
            if document.place.endswith("b.tif") and number == 2:
                os.kill(os.getpid(), signal.SIGKILL)
            return super()._read(document, number)

    monkeypatch.setattr(_job, "Reader", FragileReader)
    read, _, (error,) = sampan.ray.ocr(folder, tmp_path / "out", workers=1, **MODELS)
    assert read == 32 and error.startswith(f"{folder}/b.tif, page 2: 3 workers died")
    del expected[str(folder / "b.tif"), 2]
    assert written(tmp_path / "out") == sorted(expected.items())


def test_a_file_that_kills_the_worker_that_counts_it_is_named(scans, monkeypatch):
    folder, _ = scans

    class FragileCounter(_workers.Counter):
        def _results(self, items):
            if any(path.endswith("b.tif") for path in items):
                os.kill(os.getpid(), signal.SIGKILL)
            return super()._results(items)

    monkeypatch.setattr(_job, "Counter", FragileCounter)
    monkeypatch.setattr(_job, "MOST_FILES_COUNTED_HERE", 0)
    errors, paths = [], [str(folder / name) for name in ["c.png"] * 20 + ["b.tif", "页.png"]]
    pages = _job._pages_of(paths, _pool.Pool(workers=1, threads=1), errors.append)
    assert sorted(pages) == [(path, 1) for path in paths if path.endswith(".png")]
    assert errors == [f"{folder}/b.tif: 3 workers died on it, by a crash or for lack of memory"]


def test_a_job_goes_on_where_it_stopped_and_names_bad_files(scans, tmp_path, monkeypatch):
    folder, expected = scans
    output, options = tmp_path / "out", {"format": "jsonl", "workers": 2, **MODELS}

    def stop():
        with pytest.raises(sampan.Error, match="another job"):
            sampan.ray.ocr(folder, output, **options)
        monkeypatch.setattr(_parts.Parts, "flush", lambda parts: None)  # As if the driver were killed.
        raise KeyboardInterrupt

    after_pages(monkeypatch, 10, stop)
    with pytest.raises(KeyboardInterrupt):
        sampan.ray.ocr(folder, output, **options)
    monkeypatch.undo()
    assert len(written(output)) == 8

    (folder / "cut.png").write_bytes((folder / "c.png").read_bytes()[:500])
    (folder / "empty.pdf").touch()
    monkeypatch.setattr(_job, "MOST_FILES_COUNTED_HERE", 0)
    summary = sampan.ray.ocr(folder, output, **options)
    assert summary[:2] == (25, 8)
    assert sorted(Path(error.split(":")[0]).name for error in summary.errors) == ["cut.png", "empty.pdf"]
    assert written(output) == sorted(expected.items())

    with pytest.raises(sampan.Error, match="choose another folder"):
        sampan.ray.ocr(folder, output, dpi=200, **options)

    # Nothing is left to read, so the command starts no cluster.
    (folder / "cut.png").unlink()
    command = [sys.executable, "-m", "sampan.ray", folder, "-o", output, "--format=jsonl"]
    ended = subprocess.run([*command, "--det=builtin", "--rec=builtin"], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (1, "0 pages read, 33 skipped, 1 errors\n")
    assert "empty.pdf" in ended.stderr


@pytest.mark.parametrize("fault", [{"det": "./absent"}, {"format": "csv"}, {"workers": 0}, {"threads": -1}])
def test_a_wrong_argument_is_refused_before_anything_is_written(tmp_path, fault):
    with pytest.raises(sampan.Error, match="absent|" + next(iter(fault))):
        sampan.ray.ocr(tmp_path, tmp_path / "out", **MODELS | fault)
    assert not (tmp_path / "out").exists()
