"""Scripts for PaddleOCR and RapidOCR. This gets a request as JSON, and saves each picture's lines."""

import json
import sys


def paddleocr(pictures, arguments):
    from paddleocr import PaddleOCR

    for result in PaddleOCR(**arguments).predict(pictures):
        boxes = [box.tolist() for box in result["rec_polys"]]
        yield list(zip(result["rec_texts"], result["rec_scores"], boxes, strict=True))


def rapidocr(pictures, params):
    from rapidocr import EngineType, RapidOCR

    engine = RapidOCR(
        params={k: EngineType(v) if k.endswith("engine_type") else v for k, v in params.items()}
    )
    for result in map(engine, pictures):
        yield list(zip(result.txts, map(float, result.scores), result.boxes.tolist(), strict=True))


request = json.load(sys.stdin)
pages = list(globals()[request["package"]](request["pictures"], request["settings"]))
with open(sys.argv[1], "w") as file:
    json.dump(pages, file)
