#include <thread>

#include "check.h"
#include "paddle/include/paddle_inference_api.h"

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

int main(int, char** argv) {
  const std::string folder = argv[1];
  Config config;
  config.SetModel(folder + "/model.pdmodel", folder + "/model.pdiparams");
  config.DisableGpu();
  config.EnableMKLDNN();
  config.SetMkldnnCacheCapacity(10);
  config.SetCpuMathLibraryNumThreads(2);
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

  check_answers(CreatePredictor(Config(folder)).get());
  check_answers(CreatePredictor(Config(folder, "model")).get());
  check_answers(CreatePredictor(Config(folder + "/renamed/graph", folder + "/renamed/numbers")).get());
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
}
