"""A deployment script for paddle.inference. It gets a model's folder, and saves all that it sees."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import paddle.inference as paddle_infer


def predict(predictor, picture):
    handle = predictor.get_input_handle(predictor.get_input_names()[0])
    output = predictor.get_output_handle(predictor.get_output_names()[0])
    handle.reshape(picture.shape)
    handle.copy_from_cpu(picture)
    picture[...] = 0
    assert predictor.run() is None
    predictor.try_shrink_memory()
    output.copy_to_cpu()[...] = 0
    return output.copy_to_cpu()


def main(folder):
    def picture(width):
        return np.random.default_rng(width).random((1, 3, 32, width), np.float32)

    config = paddle_infer.Config(f"{folder}/inference.json", f"{folder}/inference.pdiparams")
    config.disable_gpu()
    config.disable_onednn()
    config.set_cpu_math_library_num_threads(2)
    config.disable_glog_info()
    config.switch_use_feed_fetch_ops(False)
    config.delete_pass("conv_transpose_eltwiseadd_bn_fuse_pass")
    config.enable_new_ir(True)
    config.set_optimization_level(2)
    predictor = paddle_infer.create_predictor(config)
    early = predictor.get_output_handle(predictor.get_output_names()[0])
    seen = {"first": predict(predictor, picture(32)), "second": predict(predictor, picture(64))}
    seen["early"] = early.copy_to_cpu()
    seen["clone"] = predict(predictor.clone(), picture(48))

    other = paddle_infer.Config(folder, "inference")
    other.disable_mkldnn()
    pool = paddle_infer.PredictorPool(paddle_infer.Config(other), 2)
    with ThreadPoolExecutor(2) as threads:
        seen["0"], seen["1"] = threads.map(
            lambda i: predict(pool.retrieve(i), picture(40 + 16 * i)), range(2)
        )

    kinds = paddle_infer.DataType, paddle_infer.PlaceType, paddle_infer.Config.Precision
    facts = [
        predictor.get_input_names(),
        predictor.get_output_names(),
        (
            early.shape(),
            early.lod(),
            early.type().name,
            paddle_infer.get_num_bytes_of_data_type(early.type()),
        ),
        (
            config.use_gpu(),
            config.cpu_math_library_num_threads(),
            config.model_from_memory(),
            config.model_dir(),
        ),
        (Path(other.prog_file()).name, Path(other.params_file()).name, other.cpu_math_library_num_threads()),
        [sorted((name, int(value)) for name, value in kind.__members__.items()) for kind in kinds],
    ]
    return seen | {"facts": np.array(repr(facts))}


if __name__ == "__main__":
    np.savez(sys.argv[1], **main(sys.stdin.read().splitlines()[0]))
