"""Makes the two fonts that labels are drawn in. Needs fonttools.

Takes the paths of Roboto-Regular.ttf and DroidSansFallback.ttf, from Debian's fonts-roboto-unhinted and
fonts-droid-fallback.
"""

import sys
from pathlib import Path

from fontTools import subset, ttLib

FOLDER = Path(__file__).parents[1] / "python/sampan/builtin/fonts"
# Latin, Greek, Cyrillic and punctuation.
LETTERS = [*range(0x20, 0x180), *range(0x384, 0x3CF), *range(0x400, 0x460), *range(0x2010, 0x2031), 0x20AC]
# GB 2312's symbols, kana and 3755 common hanzi.
PAIRS = [
    bytes([row, cell]) for row in [0xA1, 0xA3, 0xA4, 0xA5, *range(0xB0, 0xD8)] for cell in range(0xA1, 0xFF)
]
TEXTS = {
    "letters.ttf": "".join(map(chr, LETTERS)),
    "hanzi.ttf": "".join(pair.decode("gb2312", "ignore") for pair in PAIRS),
}

for (name, text), source in zip(TEXTS.items(), sys.argv[1:], strict=True):
    font = ttLib.TTFont(source, recalcTimestamp=False)
    options = subset.Options(hinting=False, layout_features=[], notdef_outline=True, name_IDs=["*"])
    cutter = subset.Subsetter(options)
    cutter.populate(text=text)
    cutter.subset(font)
    font.save(FOLDER / name)
