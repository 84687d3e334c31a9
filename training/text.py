"""Random text: prose, dictionary words, numbers, dates, codes and punctuation."""

import random
import re
import string
from collections.abc import Iterator
from pathlib import Path

ALPHABET = "".join(map(chr, range(33, 127)))
CLASSES = {char: index for index, char in enumerate(ALPHABET + " ", start=1)}  # Class 0 is CTC's blank.

_PROSE_FILES = {
    "train": ["common-licenses/GPL-3", "common-licenses/Apache-2.0", "games/fortunes/fortunes",
              "games/fortunes/literature", "games/fortunes/riddles"],
    "test": ["common-licenses/Artistic", "common-licenses/CC0-1.0", "common-licenses/GFDL-1.3"],
}  # fmt: skip
# In a pattern, 9 stands for a digit, 1 for a non-zero digit, A for a capital, a for a small letter, and w
# for a word.
_NUMBERS = [
    "9", "19", "199", "1999", "19999", "1.99", "19.99", "199.99", "0.99", "1.00", "19.00", "1,999",
    "1,999.99", "19,999", "$1.99", "$19.99", "$199", "$1,999.00", "19%", "1.9%", "-1.99", "+19", "#1999",
    "2099-09-19", "09/19/2099", "19.09.99", "19:99", "09:99:99", "(199)", "199-9999", "1x", "x1", "19th",
    "199kg", "19mm", "1/1", "1.", "1)", "[19]", "v1.9.9", "199.199.9.19", "9999999999", "****9999", "2099",
    "100", "1,000", "19-19",
]  # fmt: skip
_CODES = [
    "AA-9999", "AAA-99999", "A9A", "AA99", "A999-AA", "AAA", "AA", "A.", "A", "w@w.com", "www.w.org", "w.w",
    "https://w.net/w", "w_w", "w/w", "w-w", "w-w", "w(w)", "w()", "w[9]", "w=19", "--w", "/w/w.aaa", "A:\\w",
    "@w", "w^1", "~19", "<w>", "{w}", "`w`", "*w*", "w|w", "w?a=9&a=9", "a9a9", "(a)", "&", "-", "=", "+",
    "|", "/", "@", "-----", "=====", "***", "......", "____",
]  # fmt: skip
_ENDINGS = [",", ",", ",", ".", ".", ".", ":", ":", ";", "!", "?", "...", "'s"]
_BRACKETS = ["()", "()", '""', '""', "''", "[]"]
_LETTER_SETS = {
    "9": string.digits,
    "1": "123456789",
    "A": string.ascii_uppercase,
    "a": string.ascii_lowercase,
}
# Shares of prose, dictionary words, numbers, codes and random characters in each kind of line.
_MIXES = {
    "prose": (20, 3, 1, 0.3, 0),
    "words": (2, 12, 1, 1, 0.3),
    "figures": (1, 3, 8, 2, 0),
    "symbols": (1, 1, 1, 5, 5),
}


class Corpus:
    """A source of words. The "train" and "test" corpora take their prose from different files."""

    def __init__(self, share: Path, use: str) -> None:
        word = re.compile(r"(?=.*[A-Za-z0-9])[!-~]{1,18}")
        prose = " ".join((share / name).read_text(encoding="utf-8") for name in _PROSE_FILES[use])
        self._prose = [w for w in prose.split() if word.fullmatch(w)]
        words = (share / "dict/american-english").read_text(encoding="utf-8").split()
        self._words = [w for w in words if word.fullmatch(w) and "'" not in w]
        self._short_words = [w for w in self._words if len(w) <= 6]

    def words(self, rng: random.Random, kind: str | None = None) -> Iterator[str]:
        """Yields words without end, all in one style; `kind` is prose, words, figures, symbols or any."""
        mix = _MIXES[kind or rng.choices(list(_MIXES), (38, 30, 19, 13))[0]]
        case = rng.choices((str, str.upper, _capitalize), (74, 14, 12))[0]
        position = rng.randrange(len(self._prose))
        while True:
            source = rng.choices(range(len(mix)), mix)[0]
            if source == 0:
                position += 1
                yield case(self._prose[position % len(self._prose)])
            elif source == 1:
                yield _punctuate(rng, case(rng.choice(rng.choice((self._words, self._short_words)))), 0.25)
            elif source == 2:
                yield _punctuate(rng, self._fill(rng, rng.choice(_NUMBERS)), 0.1)
            elif source == 3:
                yield self._fill(rng, rng.choice(_CODES))
            else:
                letters = rng.choice((ALPHABET, string.punctuation, string.ascii_uppercase + string.digits))
                yield "".join(rng.choices(letters, k=rng.randint(1, 5)))

    def _fill(self, rng: random.Random, pattern: str) -> str:
        def replace(match: re.Match[str]) -> str:
            if match[0] == "w":
                return rng.choice(self._short_words).lower()
            return rng.choice(_LETTER_SETS[match[0]]) if match[0] in _LETTER_SETS else match[0]

        return re.sub("www|[91Aaw]", replace, pattern)


def _capitalize(word: str) -> str:
    return word[0].upper() + word[1:]


def _punctuate(rng: random.Random, word: str, chance: float) -> str:
    if rng.random() < chance / 4:
        brackets = rng.choice(_BRACKETS)
        word = brackets[0] + word + brackets[1]
    return word + rng.choice(_ENDINGS) if rng.random() < chance else word


def typographic(text: str) -> str:
    """Swaps straight quotes and lone hyphens for the curled quotes and dashes of print, one for one."""
    text = re.sub(r'"(?=\w)', "\u201c", text).replace('"', "\u201d")
    text = re.sub(r"(?<!\w)'(?=\w)", "\u2018", text).replace("'", "\u2019")
    return text.replace(" - ", " \u2013 ")
