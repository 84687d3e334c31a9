"""sampan.compat.lite. real_packages.py compares it with Paddle Lite itself."""

import subprocess
import sys

import numpy as np
import pytest
import sampan
from sampan.compat import lite


def paddle_lite_opt(*flags, status=0):
    ended = subprocess.run(
        [sys.executable, "-m", "sampan.compat.lite", *flags], capture_output=True, text=True
    )
    assert ended.returncode == status, ended.stderr
    return ended.stdout + ended.stderr


def predict(config, z, a):
    predictor = lite.create_paddle_predictor(config)
    predictor.get_input(0).from_numpy(z)
    predictor.get_input_by_name("a").resize(a.shape)
    predictor.get_input(1).set_float_data(a.ravel().tolist())
    predictor.run()
    assert predictor.get_output_by_name("y").float_data() == predictor.get_output(0).numpy().ravel().tolist()
    return predictor.get_output(0).numpy()


def cxx(graph, weights, *targets):
    config = lite.CxxConfig()
    config.set_model_file(str(graph))
    config.set_param_file(str(weights))
    config.set_valid_places([lite.Place(lite.TargetType[name]) for name in targets])
    return config


@pytest.mark.parametrize(
    ("flags", "bytes_per_weight", "error"),
    [
        ([], 4, 1e-5),
        (["--quant_model=true"], 2, 1e-4),
        (["--quant_model", "true", "--quant_type", "QUANT_INT8"], 1, 1e-2),
        (["--enable_fp16=true", "--sparse_model=true", "--sparse_threshold=0.5"], 2, 1e-3),
    ],
)
def test_opt_makes_what_a_mobile_config_takes(affine, tmp_path, flags, bytes_per_weight, error):
    graph, weights, z, a, y = affine
    model = [f"--model_file={graph}", f"--param_file={weights}", "--valid_targets=arm,opencl"]
    assert "not in Paddle Lite" in paddle_lite_opt(*model, f"--optimize_out={tmp_path}/out/m", *flags)
    assert (tmp_path / "out" / "m.nb").stat().st_size // (64 * 48) == bytes_per_weight
    config = lite.MobileConfig()
    config.set_model_from_file(tmp_path / "out" / "m.nb")
    config.set_power_mode(lite.PowerMode.LITE_POWER_HIGH)
    np.testing.assert_allclose(predict(config, z, a), y, rtol=error)


def test_protobuf_output_and_sets_of_models(affine, tmp_path):
    graph, weights, z, a, y = affine
    folder = tmp_path / "set" / "one"
    lite.create_paddle_predictor(cxx(graph, weights)).save_optimized_pb_model(folder)
    np.testing.assert_allclose(predict(cxx(folder / "model", folder / "params"), z, a), y, rtol=1e-5)
    opt = lite.Opt()
    with pytest.raises(sampan.InputError, match="is the model itself"):
        opt.run_optimize(str(folder), "", "", "protobuf", "arm", str(folder))
    opt.set_modelset_dir(folder.parent)
    opt.set_model_type("naive_buffer")
    opt.set_optimize_out(tmp_path / "all")
    opt.run()
    (name,) = opt.visualize_optimized_nb_model(tmp_path / "all" / "one.nb", tmp_path / "shown")
    np.testing.assert_allclose(sampan.load(tmp_path / "shown" / name).run({"z": z, "a": a})[0], y, rtol=1e-5)


def test_opt_writes_beside_the_model_but_not_over_it(affine, tmp_path):
    graph, weights, *_ = affine
    graph, weights = graph.rename(tmp_path / "__model__"), weights.rename(tmp_path / "params")
    opt = lite.Opt()
    for _ in range(2):
        opt.run_optimize(str(tmp_path), "", "", "naive_buffer", "arm", str(tmp_path / "opt"))
    for file, kind, output in [
        (graph, "protobuf", tmp_path),
        (tmp_path / "opt.nb", "naive_buffer", tmp_path / "opt"),
    ]:
        with pytest.raises(sampan.InputError, match="is the model itself"):
            opt.run_optimize("", str(file), "", kind, "arm", str(output))


def test_places_are_a_list_of_preferences(affine):
    graph, weights, z, a, y = affine
    with pytest.warns(UserWarning, match="on the CPU: it has no NNAdapter"):
        np.testing.assert_allclose(predict(cxx(graph, weights, "NNAdapter", "ARM"), z, a), y, rtol=1e-5)
    with pytest.raises(sampan.UnsupportedError, match="no XPU"):
        lite.create_paddle_predictor(cxx(graph, weights, "XPU"))


def test_only_a_fault_of_the_model_stops_the_search_for_a_place(affine):
    graph, weights, z, a, y = affine
    config = cxx(graph, weights, "OpenCL", "ARM")
    config.set_opencl_binary_path_name("no\0folder", "kernels.bin")
    with pytest.warns(UserWarning, match="on the CPU: cache_dir"):
        np.testing.assert_allclose(predict(config, z, a), y, rtol=1e-5)
    with pytest.raises(sampan.ModelError, match="absent"):
        lite.create_paddle_predictor(cxx(graph, "absent", "OpenCL"))


def test_opt_describes_ops_and_models_and_errors(affine):
    graph, weights, *_ = affine
    assert "conv2d" in paddle_lite_opt("--print_supported_ops=true").split()
    assert "float32" in paddle_lite_opt(
        "--print_model_ops=true", "--model_file", graph, "--param_file", weights
    )
    assert "no such file" in paddle_lite_opt("--model_dir=absent", "--optimize_out=x", status=1)


def test_data_must_fit_the_tensor(affine):
    tensor = lite.create_paddle_predictor(cxx(*affine[:2])).get_input(0)
    with pytest.raises(sampan.InputError, match=r"shape \[-1, 64\]: resize it for 3"):
        tensor.set_float_data([1, 2, 3])
    tensor.from_numpy(affine[2])
    with pytest.raises(sampan.InputError, match="holds float32, not int32"):
        tensor.int32_data()
    tensor.from_numpy(np.int64([7]))
    assert tensor.int32_data() == [7]
