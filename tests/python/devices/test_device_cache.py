"""What devices compile is kept on disk or in memory, and is never trusted blindly."""

import pytest
import sampan

# The diamond has two subgraphs and two shapes.
PROGRAMS = 4


def test_a_folder_serves_the_next_load(diamond, checked, probe, tmp_path):
    folder = tmp_path / "new" / "cache"
    checked(diamond, device="probe", cache_dir=folder)
    assert (probe.cache_hits, len(list(folder.iterdir()))) == (0, PROGRAMS)
    checked(diamond, device="probe", cache_dir=str(folder))
    assert probe.cache_hits == PROGRAMS


DAMAGE = {
    "emptied": lambda entry, other: b"",
    "cut": lambda entry, other: entry[:-8],
    "flipped": lambda entry, other: entry[:-8] + bytes([entry[-8] ^ 1]) + entry[-7:],
    "swapped": lambda entry, other: other,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_rebuilt(diamond, checked, probe, tmp_path, damage):
    checked(diamond, device="probe", cache_dir=tmp_path)
    entries = {file: file.read_bytes() for file in tmp_path.iterdir()}
    file, other = sorted(entries)[:2]
    file.write_bytes(DAMAGE[damage](entries[file], entries[other]))
    checked(diamond, device="probe", cache_dir=tmp_path)
    assert probe.cache_hits == PROGRAMS - 1
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == entries


def test_other_weights_and_other_devices_find_nothing(program, checked, probe, tmp_path):
    x, w = program.tensor([2, 3]), program.weight([3, 4])
    checked(program.export(f"{x} @ {w}"), device="probe", cache_dir=tmp_path)
    w.array[2, 3] += 1
    changed = program.export(f"{x} @ {w}")
    checked(changed, device="sample", cache_dir=tmp_path)
    checked(changed, device="probe", cache_dir=tmp_path)
    assert (probe.cache_hits, len(list(tmp_path.iterdir()))) == (0, 3)


def test_a_cache_is_handed_over_in_memory(diamond, checked, probe):
    cache = sampan.DeviceCache()
    checked(diamond, device="probe", cache=cache)
    saved = bytes(cache)
    checked(diamond, device="probe", cache=sampan.DeviceCache(saved))
    assert probe.cache_hits == PROGRAMS
    for damaged in (saved[:-1], saved[:-1] + b"\1", b"\xff" * 100):
        cache = sampan.DeviceCache(damaged)
        checked(diamond, device="probe", cache=cache)
        assert bytes(cache) == saved
    assert probe.cache_hits == PROGRAMS + 2 * (PROGRAMS - 1)


def test_a_folder_that_cannot_be_used(diamond, checked, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(sampan.InputError, match="cannot make the cache folder"):
        sampan.load(diamond, device="sample", cache_dir=tmp_path / "file")
    model = sampan.load(diamond, device="sample", cache_dir=tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert len(model.run([[[[1.0] * 3] * 3] * 3])) == 2
