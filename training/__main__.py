"""Trains the built-in pair from scratch and exports it.

python -m training
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path

import cv2

from . import networks
from .crops import crop_batches
from .fit import ctc_loss, fit, map_loss
from .fonts import load_families
from .text import Corpus
from .tiles import tile_batches

_PROJECT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument(
        "--share", type=Path, default=Path("/usr/share"), help="where fonts and texts are installed"
    )
    parser.add_argument(
        "--weights", type=Path, default=_PROJECT / "build/training", help="where checkpoints go"
    )
    parser.add_argument(
        "--output", type=Path, default=_PROJECT / "python/sampan/builtin", help="where models go"
    )
    parser.add_argument("--rec-steps", type=int, default=30000, help="0 keeps the recognizer's checkpoint")
    parser.add_argument("--det-steps", type=int, default=15000, help="0 keeps the detector's checkpoint")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--paddle-python", default=sys.executable, help="the Python that has Paddle, for the export"
    )
    args = parser.parse_args()

    cv2.setNumThreads(1)
    families, corpus = load_families(args.share, "train"), Corpus(args.share, "train")
    weights = args.weights.resolve()
    weights.mkdir(parents=True, exist_ok=True)
    crops = crop_batches(random.Random(args.seed), families, corpus)
    fit(
        networks.RECOGNIZER,
        networks.recognize,
        ctc_loss,
        crops,
        args.rec_steps,
        args.seed,
        weights / "rec.npz",
    )
    tiles = tile_batches(random.Random(args.seed), families, corpus)
    fit(networks.DETECTOR, networks.detect, map_loss, tiles, args.det_steps, args.seed, weights / "det.npz")
    # In a process of its own, so that Paddle need not share one with PyTorch.
    export = [args.paddle_python, "-m", "training.export", weights, args.output.resolve()]
    subprocess.run(export, cwd=_PROJECT, check=True)


if __name__ == "__main__":
    main()
