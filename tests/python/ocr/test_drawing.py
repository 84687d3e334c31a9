"""`sampan.draw`, and the fonts that it finds."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import sampan
from sampan._vision import _lettering


@pytest.fixture
def no_fonts(monkeypatch):
    """As if none were installed, and nothing had been drawn yet."""
    monkeypatch.setattr(_lettering, "_SYSTEM_FONTS", ())
    monkeypatch.setattr(_lettering, "_fontconfig_fonts", list)
    _lettering._font_with.cache_clear()
    _lettering._warn_of_missing_characters.cache_clear()
    yield
    _lettering._font_with.cache_clear()


def labelled(label):
    black = np.zeros((200, 300, 3), np.uint8)
    return sampan.draw(black, [sampan.Detection(0, label, 0.5, (50, 60, 200, 150))]).tobytes()


def test_chinese_labels_are_drawn_with_no_font_installed(no_fonts, caplog):
    assert len({labelled(label) for label in ("猫", "狗", "a", "b")}) == 4 and not caplog.records


def test_missing_characters_are_mentioned_once(no_fonts, caplog):
    assert labelled("酰") == labelled("醌")
    (warning,) = caplog.messages
    assert "SAMPAN_FONT" in warning


def test_a_font_of_any_name_is_found_and_keeps_a_line_of_arabic_whole(tmp_path):
    font = _lettering._sample("DejaVuSans.ttf")
    if font is None or not shutil.which("fc-match"):
        pytest.skip("this needs fontconfig and fonts-dejavu-core")
    shutil.copy(font.path, tmp_path / "unheard-of.ttf")
    (tmp_path / "fonts.conf").write_text(
        f"<fontconfig><dir>{tmp_path}</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    script = """
from sampan._vision import _lettering
_lettering._SYSTEM_FONTS = ()
print(*(name for _, name in _lettering._runs("مرحبا 4 بالعالم")))
"""
    environment = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
    ended = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (ended.stdout, ended.stderr) == (f"{tmp_path}/unheard-of.ttf\n", "")


def test_chinese_that_runs_downwards_stays_upright():
    line = sampan.TextLine("一一", 1, ((10, 10), (50, 10), (50, 90), (10, 90)))
    sheet = np.array(sampan.draw(np.zeros((100, 60), np.uint8), [line]))[:, 60:]
    ink = sheet.max(axis=2) < 100
    assert ink.any(axis=0).sum() > 25 and ink.any(axis=1).sum() < 12


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 2)])
def test_any_picture_can_be_drawn_on(size):
    line = sampan.TextLine("长" * 99, 1, ((0, 0), (1, 0), (1, 1), (0, 1)))
    detection = sampan.Detection(0, "x" * 9999 + "\n", 1, (0, 0, 1, 1))
    mask = sampan.Segmentation(np.zeros(size, np.int32), ())
    picture = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    for result in ([line], [detection], [sampan.Classification(0, "", 0)], mask):
        assert sampan.draw(picture, result).tobytes() != picture.tobytes()
    np.testing.assert_array_equal(sampan.draw(picture, []), picture)
