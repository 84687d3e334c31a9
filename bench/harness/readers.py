"""Each OCR package as a function from a picture's path to its lines, with PaddleOCR's detector settings.

Like engines.py, these run in the contestants' processes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Read = Callable[[str], list[str]]


def sampan(det: str, rec: str, threads: int, **_: Any) -> Read:
    import sampan

    ocr = sampan.OCR(det=det, rec=rec, threads=threads)
    return lambda picture: [line.text for line in ocr(picture)]


def paddleocr(det: str, rec: str, threads: int, **_: Any) -> Read:
    from paddleocr import PaddleOCR

    ocr = PaddleOCR(
        text_detection_model_name="PP-OCRv4_mobile_det",
        text_detection_model_dir=det,
        text_recognition_model_name="PP-OCRv4_mobile_rec",
        text_recognition_model_dir=rec,
        use_doc_orientation_classify=False,
        use_doc_unwarping=False,
        use_textline_orientation=False,
        device="cpu",
        cpu_threads=threads,
    )
    return lambda picture: list(ocr.predict(picture)[0]["rec_texts"])


def rapidocr(engine: str, det_onnx: str, rec_onnx: str, dictionary: str, threads: int, **_: Any) -> Read:
    from rapidocr import EngineType, RapidOCR

    if engine == "openvino":
        from rapidocr.inference_engine.openvino.device_config import CPUConfig

        # RapidOCR has no setting for this, and OpenVINO picks bf16 where the processor has that.
        as_shipped = CPUConfig.get_config
        CPUConfig.get_config = lambda self: as_shipped(self) | {"INFERENCE_PRECISION_HINT": "f32"}
    ocr = RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.text_score": 0.0,
            "Global.max_side_len": 4000,
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
            "EngineConfig.openvino.inference_num_threads": threads,
            "Det.engine_type": EngineType(engine),
            "Det.model_path": det_onnx,
            "Det.limit_side_len": 64,
            "Det.mean": [0.485, 0.456, 0.406],
            "Det.std": [0.229, 0.224, 0.225],
            "Det.box_thresh": 0.6,
            "Det.unclip_ratio": 1.5,
            "Det.use_dilation": False,
            "Rec.engine_type": EngineType(engine),
            "Rec.model_path": rec_onnx,
            "Rec.rec_keys_path": dictionary,
        }
    )
    return lambda picture: list(ocr(picture).txts or ())
