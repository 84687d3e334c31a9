"""Lets conda-forge's oneDNN load beside a libstdc++ older than GCC 14's: relax_version.py LIBRARY

It asks for version CXXABI_1.3.15 of libstdc++ for the sake of one function, __cxa_call_terminate, and a
process has only the system's copy. This marks that need as weak, and the plug-in brings the function.
"""

import struct
import sys
from pathlib import Path

TABLES = 4 << 20


def elf_hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


# An Elf64_Vernaux starts with the hash of the version's name, and then its flags.
STRONG, WEAK = (struct.pack("=IH", elf_hash(b"CXXABI_1.3.15"), flags) for flags in (0, 2))

library = Path(sys.argv[1]).resolve()
contents = library.read_bytes()
if contents.count(STRONG, 0, TABLES) == 1:
    # The file is a hard link into the package cache, which has to stay as it is.
    draft = library.with_name(library.name + ".part")
    draft.write_bytes(contents.replace(STRONG, WEAK, 1))
    draft.chmod(0o755)
    draft.replace(library)
