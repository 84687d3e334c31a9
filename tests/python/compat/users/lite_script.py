"""A script for paddlelite.lite. It gets a model's folder and one to work in, and saves all that it sees."""

import sys

import numpy as np
from paddlelite import lite

folder, work = sys.argv[1:]
graph, weights = f"{folder}/inference.pdmodel", f"{folder}/inference.pdiparams"
picture = np.random.default_rng(0).random((2, 3, 48, 192), np.float32) * 2 - 1

config = lite.CxxConfig()
config.set_model_file(graph)
config.set_param_file(weights)
config.set_power_mode(lite.PowerMode.LITE_POWER_NO_BIND)
config.set_valid_places(
    [lite.Place(lite.TargetType.X86), lite.Place(lite.TargetType.Host, lite.PrecisionType.FP32)]
)
full = lite.create_paddle_predictor(config)
facts = [full.get_input_names(), full.get_output_names(), full.get_input(0).shape(), config.threads()]
full.get_input(0).from_numpy(picture)
full.run()
seen = {"full": full.get_output(0).numpy().copy()}
full.save_optimized_model(f"{work}/saved")

opt = lite.Opt()
opt.set_model_file(graph)
opt.set_param_file(weights)
opt.set_valid_places("x86")
opt.set_model_type("naive_buffer")
opt.set_optimize_out(f"{work}/optimized")
opt.run()

from_file, from_buffer = lite.MobileConfig(), lite.MobileConfig()
from_file.set_model_from_file(f"{work}/optimized.nb")
with open(f"{work}/saved.nb", "rb") as file:
    from_buffer.set_model_from_buffer(file.read())
for name, config in [("path", from_file), ("buffer", from_buffer)]:
    light = lite.create_paddle_predictor(config)
    tensor = light.get_input_by_name(light.get_input_names()[0])
    tensor.resize(picture.shape)
    tensor.set_float_data(picture.ravel().tolist())
    light.run()
    output = light.get_output(0)
    seen[name] = np.reshape(output.float_data(), output.shape())
    facts += [type(light).__name__, output.precision().name, output.target().name, output.lod()]

for kind in "TargetType PrecisionType DataLayoutType PowerMode CLTuneMode CLPrecisionType".split():  # noqa: SIM905
    facts.append({name: int(value) for name, value in getattr(lite, kind).__members__.items()})
names = {
    kind: [name for name in dir(getattr(lite, kind)) if name[0] != "_"]
    for kind in ("CxxConfig", "MobileConfig", "CxxPredictor", "LightPredictor", "Tensor", "Opt", "Place")
}
np.savez(f"{work}/seen.npz", **seen, facts=repr(facts), names=repr(names))
