#include "opencl/view.h"

namespace sampan::backend::opencl {

View View::dense(const Ints& sizes) {
  View view{sizes, Ints(sizes.size())};
  std::exclusive_scan(sizes.rbegin(), sizes.rend(), view.strides.rbegin(), int64_t{1}, std::multiplies());
  return view;
}

bool View::is_dense() const {
  const Ints steps = merged().strides;
  return first == 0 && (steps.empty() || steps == Ints{1});
}

View View::merged() const {
  View view{{}, {}, first};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1) continue;
    if (view.sizes.empty() || view.strides.back() != sizes[axis] * strides[axis]) {
      view.sizes.push_back(1);
      view.strides.emplace_back();
    }
    view.sizes.back() *= sizes[axis];
    view.strides.back() = strides[axis];
  }
  return view;
}

// Each new axis is cut from the end of a merged one.
std::optional<View> View::reshaped(const Ints& to) const {
  View rest = merged(), view{to, Ints(to.size()), first};
  for (size_t axis = to.size(); axis-- > 0;) {
    if (to[axis] == 1) continue;
    if (rest.sizes.back() % to[axis] != 0) return std::nullopt;
    view.strides[axis] = rest.strides.back();
    rest.strides.back() *= to[axis];
    rest.sizes.back() /= to[axis];
    if (rest.sizes.back() == 1) rest.sizes.pop_back(), rest.strides.pop_back();
  }
  return view;
}

View View::transposed(const Ints& order) const {
  View view{{}, {}, first};
  for (const int64_t axis : order) {
    view.sizes.push_back(sizes[axis]);
    view.strides.push_back(strides[axis]);
  }
  return view;
}

View View::expanded(const Ints& to) const {
  View view{to, Ints(to.size()), first};
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    view.strides[to.size() - sizes.size() + axis] = sizes[axis] == 1 ? 0 : strides[axis];
  return view;
}

View View::sliced(const Ints& starts, const Ints& steps, const Ints& to) const {
  View view{to, strides, first};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    view.first += starts[axis] * strides[axis];
    view.strides[axis] *= to[axis] == 1 ? 0 : steps[axis];
  }
  return view;
}

}  // namespace sampan::backend::opencl
