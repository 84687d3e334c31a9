"""Trains the built-in pair, from scratch or on from an exported one, and exports it.

python -m training
"""

import argparse
import random
import time
from pathlib import Path
from statistics import fmean

import sampan

from .crops import crop_batches
from .export import export, restore
from .fit import ctc_loss, fit, map_loss
from .fonts import TABLE, load_families
from .networks import Detector, Recognizer
from .text import Corpus
from .tiles import tile_batches


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--start", type=Path, help="a folder with det and rec to go on from")
    parser.add_argument("--output", type=Path, default=Path("build/training"), help="where det and rec go")
    parser.add_argument("--rec-steps", type=int, default=30000, help="0 leaves out the recognizer")
    parser.add_argument("--det-steps", type=int, default=15000, help="0 leaves out the detector")
    parser.add_argument("--pace", type=float, help="multiplies the learning rates: 1, or 0.03 with --start")
    parser.add_argument("--save-every", type=int, default=500, help="steps between reports and exports")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--share", type=Path, default=Path("/usr/share"), help="where fonts and texts are installed"
    )
    parser.add_argument("--fonts", type=Path, default=TABLE, help="a table like training/fonts.tsv")
    args = parser.parse_args()
    if args.pace is None:
        args.pace = 0.03 if args.start else 1
    if min(args.rec_steps, args.det_steps, args.pace) < 0 or args.save_every < 1:
        parser.error("steps and --pace cannot be negative, and --save-every must be positive")
    return args


def main() -> None:
    args = _arguments()
    sampan.set_num_threads(args.threads)
    families, corpus = load_families(args.share, "train", args.fonts), Corpus(args.share, "train")
    for name, kind, loss_of, batches, steps in (
        ("rec", Recognizer, ctc_loss, crop_batches, args.rec_steps),
        ("det", Detector, map_loss, tile_batches, args.det_steps),
    ):
        if not steps:
            continue
        sampan.seed(args.seed)
        network = kind(norms=not args.start)
        if args.start:
            restore(network, args.start / name)
        samples = batches(random.Random(args.seed), families, corpus)
        start, losses = time.process_time(), []
        for step, loss in enumerate(fit(network, loss_of, samples, steps, args.pace), start=1):
            losses.append(loss)
            if step % args.save_every == 0 or step == steps:
                export(network, args.output / name)
                spent = time.process_time() - start
                print(f"{name} step {step}/{steps}  loss {fmean(losses):.4f}  {spent:.0f} s", flush=True)
                losses.clear()


if __name__ == "__main__":
    try:
        main()
    except (OSError, sampan.Error) as error:
        raise SystemExit(f"training: {error}") from None
