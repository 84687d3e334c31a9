// Runs a model that takes one picture on a grey one, and prints what comes out.
#include <sampan/sampan.h>

#include <algorithm>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: run_model MODEL\n";
    return 2;
  }
  try {
    const auto model = sampan::Model::load(argv[1], {.threads = 2});

    const sampan::Tensor picture(sampan::DType::f32, {1, 3, 224, 224});
    std::fill_n(picture.data<float>(), picture.count(), 0.5F);
    const std::vector<sampan::Tensor> outputs = model.run({{model.inputs().at(0).name, picture}});

    for (size_t i = 0; i < outputs.size(); ++i) {
      std::cout << model.outputs()[i].name << ": " << to_string(outputs[i].dtype())
                << to_string(outputs[i].shape()) << '\n';
    }
  } catch (const sampan::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
