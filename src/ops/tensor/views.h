// Ops that show a tensor's elements in another shape or order. They take every dtype. Axes in attributes are
// counted from the front; the functions below accept negative ones too.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (x, sizes). One size may be -1, to be worked out; 0 copies x's size at that place, unless x is empty.
struct Reshape {
  static constexpr const char* name = "reshape";

  Types infer(Inputs in) const;
  Tensor view(Inputs in) const;
  Values gradient(const Backward& b) const;
};

/// Drops `axes`, which are ascending and have size 1.
struct Squeeze {
  static constexpr const char* name = "squeeze";
  Ints axes;

  Types infer(Inputs in) const;
  Tensor view(Inputs in) const;
  Values gradient(const Backward& b) const;
};

/// Adds axes of size 1, at the ascending places `axes` of the result.
struct Unsqueeze {
  static constexpr const char* name = "unsqueeze";
  Ints axes;

  Types infer(Inputs in) const;
  Tensor view(Inputs in) const;
  Values gradient(const Backward& b) const;
};

/// Merges the axes from `first` to `last`, both included.
struct Flatten {
  static constexpr const char* name = "flatten";
  int first = 0, last = 0;

  Types infer(Inputs in) const;
  Tensor view(Inputs in) const;
  Values gradient(const Backward& b) const;
};

/// Axis i of the result is axis `order[i]` of x.
struct Transpose {
  static constexpr const char* name = "transpose";
  Ints order;

  Types infer(Inputs in) const;
  Tensor view(Inputs in) const;
  std::string describe() const;
  Values gradient(const Backward& b) const;
};

/// (x, starts, ends, steps?): Python's slices along `axes`.
struct Slice {
  static constexpr const char* name = "slice";
  Ints axes;

  Types infer(Inputs in) const;
  Tensor view(Inputs in) const;
  Values gradient(const Backward& b) const;
};

/// Part `index` of `count` equal parts along `axis`.
struct Chunk {
  static constexpr const char* name = "chunk";
  int axis = 0;
  int64_t count = 1, index = 0;

  Types infer(Inputs in) const;
  Tensor view(Inputs in) const;
  Values gradient(const Backward& b) const;
};

/// (x, sizes): x broadcast to the sizes, where -1 keeps x's own.
struct Expand {
  static constexpr const char* name = "expand";

  Types infer(Inputs in) const;
  Tensor view(Inputs in) const;
  Values gradient(const Backward& b) const;
};

Value reshape(Value x, Value sizes);
Value reshape(Value x, const Ints& sizes);
Value squeeze(Value x, const Ints& axes);
Value unsqueeze(Value x, const Ints& axes);
Value flatten(Value x, int first, int last);
/// `x` itself if the order changes nothing.
Value transpose(Value x, const Ints& order);
Value slice(Value x, int axis, int64_t start, int64_t end, int64_t step = 1);
Value expand(Value x, Value sizes);
/// Moves one axis to another place, keeping the order of the rest.
Value move_axis(Value x, int from, int to);

/// [N, C, ...] to [N, ..., C], and back.
Value channels_last(Value x);
Value channels_first(Value x);

}  // namespace sampan
