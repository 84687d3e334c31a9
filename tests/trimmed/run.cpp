// run MODEL SIZE...: reads a model's only input as raw floats, and writes its first output so.
#include <sampan/model.h>

#include <cstdio>

int main(int count, char** arguments) try {
  const auto model = sampan::Model::load(arguments[1], {.threads = 1});
  sampan::Shape shape;
  for (int i = 2; i < count; ++i) shape.push_back(std::stoll(arguments[i]));
  const sampan::Tensor x(sampan::DType::f32, shape);
  if (std::fread(x.raw(), x.bytes(), 1, stdin) != 1) return 2;
  const sampan::Tensor y = model.run({{model.inputs()[0].name, x}})[0];
  return std::fwrite(y.raw(), y.bytes(), 1, stdout) == 1 ? 0 : 2;
} catch (const sampan::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
