#include "ops/math/elementwise.h"

#include "ops/infer.h"
#include "ops/runs.h"
#include "ops/widen.h"

namespace sampan {

Types Cast::infer(Inputs in) const {
  Type result{to, in[0].shape};
  if (!in[0].partial.empty() && is_size_list(result)) {
    result.partial = in[0].partial;
    for (int64_t& element : result.partial) {
      if (to == DType::i32 && element != unknown_int) element = static_cast<int32_t>(element);
    }
  }
  return {result};
}

void Cast::run(const Call& call) const { convert_elements(call.context(), call.input(0), call.output()); }

Types Where::infer(Inputs in) const {
  require_dtype(in[0], DType::boolean, "the condition");
  require(in[1].dtype == in[2].dtype, "the choices must have one dtype, but are {} and {}", in[1], in[2]);
  return {{in[1].dtype, broadcast(in[0].shape, broadcast(in[1].shape, in[2].shape))}};
}

void Where::run(const Call& call) const {
  const Tensor &out = call.output(), &condition = call.input(0), &yes = call.input(1), &no = call.input(2);
  for_each_run(call.context(), {&out, &condition, &yes, &no}, [&](const Run& run) {
    visit_width(out.dtype(), [&]<class T>(T) {
      T* __restrict z = static_cast<T*>(out.raw()) + run.start[0];
      const uint8_t* c = static_cast<const uint8_t*>(condition.raw()) + run.start[1];
      const T* x = static_cast<const T*>(yes.raw()) + run.start[2];
      const T* y = static_cast<const T*>(no.raw()) + run.start[3];
      const auto [dz, dc, dx, dy] = run.step;
      for (int64_t i = 0, count = run.count; i < count; ++i) {
        // Both are loaded first, so that the choice is not a branch on data.
        const T a = x[i * dx], b = y[i * dy];
        z[i * dz] = c[i * dc] ? a : b;
      }
    });
  });
}

Value unary(Unary::Kind kind, Value x, double a, double b) { return apply_op(Unary{kind, a, b}, {x}); }
Value binary(Binary::Kind kind, Value x, Value y) { return apply_op(Binary{kind}, {x, y}); }
Value cast(Value x, DType dtype) { return x.dtype() == dtype ? x : apply_op(Cast{dtype}, {x}); }
Value where(Value condition, Value x, Value y) { return apply_op(Where{}, {condition, x, y}); }

Value scalar_like(Value like, double value) {
  const DType dtype = like.dtype();
  return cast(like.builder->scalar(is_float(dtype) ? wide_dtype(dtype) : dtype, value), dtype);
}

Value operator+(Value x, Value y) { return binary(Binary::add, x, y); }
Value operator-(Value x, Value y) { return binary(Binary::subtract, x, y); }
Value operator*(Value x, Value y) { return binary(Binary::multiply, x, y); }
Value operator/(Value x, Value y) { return binary(Binary::divide, x, y); }
Value operator-(Value x) { return unary(Unary::negate, x); }

}  // namespace sampan
