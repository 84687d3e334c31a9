#include <thread>

// Programs keep Paddle's header out of their own in this way.
namespace paddle {
struct AnalysisConfig;
class PaddlePredictor;
class ZeroCopyTensor;
}  // namespace paddle
namespace paddle_infer {
class Predictor;
class Tensor;
}  // namespace paddle_infer

#include "check.h"
#include "paddle/include/paddle_inference_api.h"
#include "paddle_api.h"
#include "paddle_pass_builder.h"

using paddle_infer::Config;
using paddle_infer::CreatePredictor;
using paddle_infer::PlaceType;
using Floats = std::vector<float>;

void check_answers(paddle_infer::Predictor* predictor, float value = 5) {
  auto y = predictor->GetOutputHandle(predictor->GetOutputNames()[0]);
  auto x = predictor->GetInputHandle(predictor->GetInputNames()[0]), ids = predictor->GetInputHandle("ids");
  x->Reshape({2, 3});
  x->CopyFromCpu(Floats(6, value).data());
  const int64_t words[] = {4, 5};
  ids->ShareExternalData(words, {2, 1}, PlaceType::kCPU);
  ids->SetLoD({{0, 2}});
  CHECK(predictor->Run());
  CHECK(y->shape() == std::vector<int>{2, 3} && y->type() == paddle_infer::DataType::FLOAT32);
  Floats answer(6);
  y->CopyToCpu(answer.data());
  CHECK(answer == Floats{value, 2 * value, 3 * value, value, 2 * value, 3 * value});
  PlaceType place;
  int count;
  CHECK(predictor->GetOutputHandle("same")->data<int64_t>(&place, &count)[1] == 5 && count == 2);
  predictor->ClearIntermediateTensor();
  predictor->TryShrinkMemory();
}

struct Limits {
  static const int megabytes = 100;
};

// Such branches have only to compile.
void configure_for_other_devices(Config& config) {
  config.Exp_DisableMixedPrecisionOps({"feed", "fetch"});
  config.EnableCustomPasses({"a_pass"});
  config.EnableCINN();
  config.EnableLiteEngine();
  config.EnableUseGpu(Limits::megabytes, 0, paddle_infer::PrecisionType::kHalf);
  config.SetTRTDynamicShapeInfo({{"x", {1, 3}}}, {{"x", {9, 3}}}, {{"x", {2, 3}}});
  config.CollectShapeRangeInfo("shapes.txt");
  config.EnableXpu(10 << 20);
  config.SetXpuConfig(paddle_infer::XpuConfig());
  config.Exp_DisableTensorRtSubgraph({"a", "b"});
  paddle::PassStrategy* passes = config.pass_builder();
  passes->InsertPass(passes->GetPassIndex("a_pass"), "another_pass");
}

void check_boxes(const std::string& folder) {
  const std::shared_ptr<paddle::PaddlePredictor> predictor = CreatePaddlePredictor(Config(folder))->Clone();
  CHECK(predictor->GetOutputNames() == std::vector<std::string>{"kept", "same", "columns"});
  CHECK(predictor->GetOutputTypes().size() == 3 && predictor->GetOutputTensorShape().size() == 3);
  const std::unique_ptr<paddle::ZeroCopyTensor> boxes = predictor->GetInputTensor("boxes"),
                                                scores = predictor->GetInputTensor("scores");
  boxes->Reshape({2, 2, 4});
  boxes->copy_from_cpu(Floats{0, 0, 1, 1, 2, 2, 3, 3, 0, 0, 1, 1, 2, 2, 3, 3}.data());
  scores->Reshape({2, 1, 2});
  scores->copy_from_cpu(Floats{0, 0.9f, 0.8f, 0.7f}.data());
  scores->SetLoD({{0, 2}});  // The model has no use for these.
  CHECK(predictor->ZeroCopyRun());
  CHECK(predictor->GetOutputTensor("kept")->lod() == std::vector<std::vector<size_t>>{{0, 1, 3}});
  CHECK(predictor->GetOutputTensor("same")->shape() == boxes->shape());
  CHECK(predictor->GetOutputTensor("columns")->lod().empty());
}

void check_version_1(const std::string& folder) {
  paddle::NativeConfig config;
  config.model_dir = folder;
  const auto predictor = CreatePaddlePredictor(config);
  Floats values{1, 1, 1};
  paddle::PaddleTensor x, ids;
  x.shape = {1, 3};
  x.data.Reset(values.data(), 12);
  ids.shape = {1, 1};
  ids.dtype = paddle::INT32;
  ids.lod = {{0, 1}};
  ids.data.Resize(4);
  *static_cast<int32_t*>(ids.data.data()) = -7;

  std::vector<paddle::PaddleTensor> outputs;
  CHECK(predictor->Run({x, ids}, &outputs) && outputs.size() == 2);
  CHECK(outputs[0].name == "y" && outputs[0].shape == x.shape && outputs[0].data.length() == 12);
  CHECK(outputs[1].dtype == paddle::PaddleDType::INT64 && outputs[1].lod == ids.lod);
  CHECK(*static_cast<int64_t*>(outputs[1].data.data()) == -7);
  x.name = "x";
  ids.name = "ids";
  values[2] = 5;
  CHECK(predictor->Run({ids, x}, &outputs) && static_cast<float*>(outputs[0].data.data())[2] == 15);
  x.shape = {2, 3};
  CHECK_THROWS("only 12 bytes", predictor->Run({x, ids}, &outputs));
  config.use_gpu = true;
  CHECK_THROWS(
      "GPU", paddle::CreatePaddlePredictor<paddle::NativeConfig, paddle::PaddleEngineKind::kNative>(config));
}

int main(int, char** argv) {
  const std::string folder = argv[1];
  Config config;
  config.SetModel(folder + "/model.pdmodel", folder + "/model.pdiparams");
  config.DisableGpu();
  config.EnableMKLDNN();
  config.SetMkldnnCacheCapacity(10);
  config.SetCpuMathLibraryNumThreads(100000);
  config.EnableMkldnnBfloat16();
  config.pass_builder()->DeletePass("fc_fuse_pass");
  config.SwitchIrOptim(true);
  config.EnableMemoryOptim();
  CHECK_THROWS("GPU", config.EnableUseGpu(100, 0));
  CHECK_THROWS("TensorRT",
               config.EnableTensorRtEngine(1 << 30, 1, 3, Config::Precision::kHalf, false, false));

  const auto predictor = CreatePredictor(config);
  check_answers(predictor.get());
  CHECK(predictor->GetInputTensorShape()["x"] == std::vector<int64_t>{-1, 3});
  CHECK(predictor->GetInputTypes()["ids"] == paddle_infer::INT64);
  CHECK_THROWS("the model has \"x\" \"ids\"", predictor->GetInputHandle("image"));
  float wrong[2];
  CHECK_THROWS("int64, not float32", predictor->GetOutputHandle("same")->CopyToCpu(wrong));
  int32_t narrow[2];
  predictor->GetOutputHandle("same")->CopyToCpu(narrow);
  CHECK(narrow[0] == 4 && narrow[1] == 5);

  check_answers(CreatePredictor(Config(folder)).get());
  check_answers(CreatePredictor(Config(folder, "model")).get());
  check_answers(CreatePredictor(Config(folder + "/renamed/graph", folder + "/renamed/numbers")).get());
  check_answers(
      CreatePredictor(Config(folder + "/pir/model.pdmodel", folder + "/pir/model.pdiparams")).get());
  CHECK_THROWS("absent", CreatePredictor(Config(folder + "/model.pdmodel", folder + "/absent")));
  const std::string graph = contents(config.prog_file()), weights = contents(config.params_file());
  config.SetModelBuffer(graph.data(), graph.size(), weights.data(), weights.size());
  check_answers(paddle::CreatePaddlePredictor<paddle::AnalysisConfig>(config).get());

  paddle_infer::services::PredictorPool pool(config, 3);
  std::vector<std::thread> threads;
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&pool, i] {
      for (int round = 0; round < 50; ++round) check_answers(pool.Retrieve(i), i + round);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK_THROWS("pool of 3", pool.Retrive(3));
  check_version_1(folder);
  check_boxes(folder + "/boxes");
}
