#include <algorithm>
#include <thread>

#include "check.h"
#include "paddle_api.h"
#include "paddle_image_preprocess.h"
#include "paddle_use_kernels.h"
#include "paddle_use_ops.h"
#include "paddle_use_passes.h"

USE_LITE_OP(feed)
USE_LITE_KERNEL(feed, kHost, kAny, kAny, def)

using namespace paddle::lite_api;
using Floats = std::vector<float>;
using Bytes = std::vector<uint8_t>;

void feed(PaddlePredictor& predictor, int64_t rows, float value) {
  std::unique_ptr<Tensor> x(predictor.GetInput(0));
  x->Resize({rows, 3});
  std::fill_n(x->mutable_data<float>(), rows * 3, value);
  auto ids = predictor.GetInputByName("ids");
  ids->Resize({rows, 1});
  ids->SetLoD({{0, 1, static_cast<uint64_t>(rows)}});
  ids->CopyFromCpu<int64_t, TargetType::kHost>(std::vector<int64_t>(rows, 7).data());
}

void check_answers(const std::shared_ptr<PaddlePredictor>& predictor, int64_t rows = 2, float value = 5) {
  feed(*predictor, rows, value);
  predictor->Run();
  std::unique_ptr<const Tensor> y = predictor->GetOutput(0), same = predictor->GetTensor("same");
  CHECK(y->shape() == shape_t{rows, 3} && y->precision() == PRECISION(kFloat));
  CHECK(y->data<float>()[0] == value && y->data<float>()[rows * 3 - 1] == 3 * value);
  CHECK(same->data<int64_t>()[0] == 7 && same->lod() == predictor->GetInput(1)->lod());
}

void check_loading(const std::string& folder) {
  MobileConfig mobile;
  mobile.set_model_from_buffer(contents(folder + "/model.nb"));
  mobile.set_threads(100000);
  mobile.set_power_mode(LITE_POWER_HIGH);
  check_answers(CreatePaddlePredictor<MobileConfig>(mobile));
  mobile.set_power_mode(LITE_POWER_LOW);
  check_answers(CreatePaddlePredictor<MobileConfig>(mobile));
  mobile.set_model_from_file(folder + "/absent.nb");
  CHECK_THROWS("absent.nb", CreatePaddlePredictor(mobile));

  CxxConfig config;
  CHECK_THROWS("names no model", CreatePaddlePredictor(config));
  config.set_model_dir(folder);
  config.set_valid_places({Place{TARGET(kMetal)}});
  CHECK_THROWS("metal", CreatePaddlePredictor(config));
  config.set_valid_places(
      {Place{TARGET(kMetal)}, Place{TARGET(kARM), PRECISION(kFP16)}, Place{TARGET(kHost)}});
  check_answers(CreatePaddlePredictor<CxxConfig>(config));
  config.set_model_file(folder + "/renamed/graph");
  config.set_param_file(folder + "/renamed/numbers");
  check_answers(CreatePaddlePredictor(config));
  {
    const std::string graph = contents(config.model_file()), weights = contents(config.param_file());
    config = CxxConfig();
    config.set_model_buffer(graph.data(), graph.size(), weights.data(), weights.size());
  }
  const auto predictor = CreatePaddlePredictor(config);
  check_answers(predictor);
  predictor->SaveOptimizedModel(folder + "/saved", LiteModelType::kNaiveBuffer);
  mobile.set_model_from_file(folder + "/saved.nb");
  check_answers(CreatePaddlePredictor(mobile));
  CHECK_THROWS("the offsets of", predictor->SaveOptimizedModel(folder + "/saved"));

  config = CxxConfig();
  config.set_model_dir(folder + "/plain");
  CreatePaddlePredictor(config)->SaveOptimizedModel(folder + "/saved");
  config.set_model_file(folder + "/saved/model");
  config.set_param_file(folder + "/saved/params");
  config.set_valid_places(
      {Place{TARGET(kOpenCL), PRECISION(kFP16)}, Place{TARGET(kOpenCL)}, Place{TARGET(kARM)}});
  const auto saved = CreatePaddlePredictor(config);
  CHECK(saved->GetOutputNames().size() == 1);
  CHECK_THROWS("is the model itself", saved->SaveOptimizedModel(folder + "/saved"));
  saved->SaveOptimizedModel(folder + "/new/folder/saved", LiteModelType::kNaiveBuffer);
  CHECK(!contents(folder + "/new/folder/saved.nb").empty());
  CxxConfig by_folder;
  by_folder.set_model_dir(folder + "/new/folder");
  CHECK_THROWS("is the model itself", CreatePaddlePredictor(by_folder)->SaveOptimizedModel(
                                          folder + "/new/folder/saved", LiteModelType::kNaiveBuffer));

  // The model's fault is reported as it is, and not as one of the place.
  config.set_param_file(folder + "/absent");
  config.set_valid_places({Place{TARGET(kOpenCL)}});
  try {
    CreatePaddlePredictor(config);
    CHECK(!"it throws");
  } catch (const std::runtime_error& error) {
    CHECK(std::string(error.what()).find(folder + "/absent") == 0);
  }
}

void check_settings_of_every_version() {
  CxxConfig config;
  config.set_preferred_place(Place{TARGET(kARM), PRECISION(kInt8)});
  config.set_opencl_tune(false);
  config.set_opencl_tune(CL_TUNE_NORMAL, "folder", "tuned.bin");
  config.set_opencl_precision(2);
  config.set_cpu_math_library_num_threads(3);
  config.set_nnadapter_device_names({"one", "two"});
  CHECK(config.nnadapter_device_names().size() == 2 && config.x86_math_num_threads() == 3);
  CHECK(!config.quant_model() && config.nnadapter_model_cache_dir().empty());
  CHECK(CLPrecisionTypeToStr(config.opencl_precision()) == "CL_PRECISION_FP16");
  CHECK(TargetRepr(TARGET(kNNAdapter)) == "kNNAdapter" && PrecisionRepr(PRECISION(kFP64)) == "kFP64");
  CHECK(Place{TARGET(kMetal), PRECISION(kUInt8), DATALAYOUT(kMetalTexture2D)}.DebugString() ==
        "metal/uint8_t/MetalTexture2D");
}

void check_memory(const std::shared_ptr<PaddlePredictor>& predictor) {
  CHECK_THROWS("\"x\" has no data", predictor->Run());
  CHECK_THROWS("its sizes first", predictor->GetInput(0)->mutable_data<float>());
  CHECK_THROWS("no input 2", predictor->GetInput(2));
  const auto y = predictor->GetOutput(0);
  check_answers(predictor);
  float* in = predictor->GetInput(0)->mutable_data<float>();
  const float* out = y->data<float>();
  in[1] = 100;
  CHECK(predictor->TryShrinkMemory());
  predictor->Run();
  CHECK(out == y->data<float>() && out[1] == 200);
  CHECK_THROWS("float32, not int64", y->data<int64_t>());

  Floats mine{1, 1, 1, 2, 2, 2}, answer(6);
  predictor->GetInput(0)->ShareExternalMemory(mine.data(), 24, TargetType::kHost);
  predictor->GetMutableTensor("y")->ShareExternalMemory(answer.data(), 24, TargetType::kHost);
  mine[0] = 9;
  predictor->Run();
  CHECK(answer == Floats{9, 2, 3, 2, 4, 6});
  predictor->GetInput(0)->Resize({3, 3});
  CHECK_THROWS("given only 24", predictor->Run());
}

void check_clones(std::shared_ptr<PaddlePredictor> predictor) {
  std::vector<std::thread> threads;
  for (int i = 1; i <= 3; ++i) {
    const auto clone = predictor->Clone();
    threads.emplace_back([=] {
      for (int rows = 1; rows < 50; ++rows) check_answers(clone, rows, i);
    });
  }
  predictor.reset();
  for (std::thread& thread : threads) thread.join();
}

void check_pictures(const std::shared_ptr<PaddlePredictor>& predictor) {
  using namespace paddle::lite::utils::cv;
  ImagePreprocess steps(NV21, BGRA, {2, 2, 2, 2, X, 90});
  Bytes a(16), b(16), grey{1, 2, 3, 4, 5, 6}, moved(6);
  steps.imageCovert(Bytes{10, 20, 30, 40, 138, 128}.data(), a.data());
  CHECK(a == Bytes{10, 3, 24, 255, 20, 13, 34, 255, 30, 23, 44, 255, 40, 33, 54, 255});
  steps.image_flip(a.data(), b.data());
  CHECK(std::equal(a.begin(), a.begin() + 8, b.begin() + 8) && b[0] == 30);
  steps.image_rotate(grey.data(), moved.data(), GRAY, 3, 2, 90);
  CHECK(moved == Bytes{4, 1, 5, 2, 6, 3});
  steps.image_resize(Bytes{0, 20, 8, 8, 40, 60, 8, 8, 10, 20, 30, 40}.data(), moved.data(), NV12, 4, 2, 2, 2);
  CHECK(moved == Bytes{10, 8, 50, 8, 20, 30});

  const auto tensor = predictor->GetInput(0);
  float means[] = {10, 0, 4}, scales[] = {1, 2, 0.5f};
  tensor->Resize({1, 3, 2, 2});
  steps.image2Tensor(a.data(), tensor.get(), LayoutType::kNCHW, means, scales);
  Floats planes(12);
  tensor->CopyToCpu(planes.data());
  CHECK(planes == Floats{0, 10, 20, 30, 6, 26, 46, 66, 10, 15, 20, 25});
  tensor->Resize({1, 3});
  CHECK_THROWS("cannot hold",
               steps.image_to_tensor(a.data(), tensor.get(), LayoutType::kNHWC, means, scales));
}

int main(int, char** argv) {
  const std::string folder = argv[1];
  MobileConfig config;
  config.set_model_from_file(folder + "/model.nb");
  const auto predictor = CreatePaddlePredictor<MobileConfig>(config);
  CHECK(predictor->GetInputNames() == std::vector<std::string>{"x", "ids"} &&
        !predictor->GetTensor("absent"));
  check_clones(predictor->Clone());
  check_pictures(predictor->Clone());
  check_memory(predictor);
  check_loading(folder);
  check_settings_of_every_version();
}
