"""Reads the Arm kernels' inner loops, and fails if one spills a vector or a product does not go by lane.

With --estimate it adds the multiply-adds per cycle that llvm-mca expects, if all loads hit the cache.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

TOOLS = {"aarch64": "aarch64-linux-gnu-objdump", "armv7": "arm-linux-gnueabihf-objdump"}
# The kernels in which a run spends its time. In a product's name, a third number above 1 is a narrow panel's.
KERNEL = re.compile(r"kernels::(\w+)::[^<]*?((?:run_tiles|run_dot_tiles|depthwise_blocks)<.*?>)\(")
# The terms that each instruction adds to each 32 bits of its result.
TERMS = dict.fromkeys(["fmla", "vmla.f32", "smlal", "smlal2", "vmlal.s16"], 1)
TERMS |= {"bfdot": 2, "sdot": 4, "bfmmla": 4, "smmla": 8}
BRANCH = re.compile(r"(b|b\.?(eq|ne|cs|cc|mi|pl|hi|ls|ge|lt|gt|le|any|none)|cbn?z|tbn?z|ret|bx)$")
SPILL = re.compile(r"^(v(ld|st)\S+\s.*|(ld|st)\w+\s+\{?[qzvd]\d.*)\bsp\b")
# LLVM times the Cortex-A76 as an A57, which has half its width. The Neoverse N1 is the A76's twin.
CORES = {
    "neon": ["cortex-a55", "cortex-a76", "neoverse-n1"],
    "neon_i8mm": ["cortex-a510", "neoverse-n2"],
    "sve": ["neoverse-v1"],
}


def functions(tool, files):
    """Each function's name, and its instructions by address."""
    command = [tool, "--disassemble", "--demangle", "--no-show-raw-insn", *files]
    for part in subprocess.run(command, check=True, capture_output=True, text=True).stdout.split("\n\n"):
        if head := re.search(r"^[0-9a-f]+ <(.*)>:$", part, re.M):
            lines = re.findall(r"^\s*([0-9a-f]+):\t(.*?)\s*(?:(?://|@|<).*)?$", part, re.M)
            yield head[1], {int(address, 16): line.replace("\t", " ") for address, line in lines}


def blocks(code):
    """The runs of instructions that no branch enters or leaves."""
    branches = [line for line in code.values() if BRANCH.match(line.split()[0])]
    targets = {int(found[1], 16) for line in branches if (found := re.search(r" ([0-9a-f]+)$", line))}
    block = []
    for address, line in code.items():
        if address in targets or line in branches:
            yield block
            block = []
        if line not in branches:
            block.append(line)


def multiply_adds(block):
    total = 0
    for line in block:
        name, _, operands = line.partition(" ")
        results = 8 if operands.startswith("z") else 4
        total += (
            TERMS.get(name, 0) * results * (2 if name == "fmla" and ".h" in line.replace(".8h", ".h") else 1)
        )
    return total


def cycles(block, core):
    command = [
        "llvm-mca-22",
        "-mtriple=aarch64",
        f"-mcpu={core}",
        "-iterations=50",
        "-all-views=false",
        "-summary-view",
    ]
    report = subprocess.run(
        command, input="\n".join(block), check=True, capture_output=True, text=True
    ).stdout
    return int(re.search(r"Total Cycles:\s+(\d+)", report)[1]) / 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="build/aarch64 or build/armv7")
    parser.add_argument("--estimate", metavar="REGEX", help="for the kernels whose names match")
    parser.add_argument("--show", metavar="REGEX", help="print these kernels' loops")
    args = parser.parse_args()
    seen = faults = 0
    for name, code in functions(
        TOOLS[args.build.name], sorted(args.build.glob("**/src/kernels/simd/**/*.o"))
    ):
        if not (kernel := KERNEL.search(name)):
            continue
        isa, short = kernel[1], re.sub(r"sampan::[a-z_0-9:]*(\(anonymous namespace\)::)?", "", kernel[2])
        title = f"{isa} {short}{' of bytes' if 'ByteDepthwise' in name else ''}"
        loop = max(blocks(code), key=lambda block: (multiply_adds(block), -len(block)))
        spills = sum(bool(SPILL.match(line)) for line in loop)
        by_lane = any(line.split()[0] in TERMS and line.endswith("]") for line in loop)
        # Narrow panels and float16 put several terms in one lane, and matrix instructions have no lanes.
        needs_lanes = re.match(r"run_tiles<\d+, \d+, 1>|run_dot_tiles<(?!Halves)", short)
        by_lane |= any("mmla" in line for line in loop)
        wrong = f"{spills} spills" if spills else "not by lane" if needs_lanes and not by_lane else None
        if wrong:
            print(f"{title}: {wrong}")
        seen, faults = seen + 1, faults + bool(wrong)
        if args.estimate and re.search(args.estimate, title) and args.build.name == "aarch64":
            rates = (
                f"{multiply_adds(loop) / cycles(loop, core):.1f} on {core}"
                for core in CORES.get(isa, CORES["neon"])
            )
            print(f"{title}: {len(loop)} instructions; {', '.join(rates)}")
        if args.show and re.search(args.show, title):
            print(title, *loop, sep="\n  ")
    print(f"{args.build.name}: {seen} inner loops, {faults} at fault")
    sys.exit(bool(faults or not seen))


if __name__ == "__main__":
    main()
