#pragma once

#include "ops/math/elementwise.h"
#include "ops/sequence/offsets.h"

namespace sampan {

namespace kernels {
class DotWeights;
}

/// One direction of one recurrent layer, in float32, after its input projection.
///
/// (x, U [H, gates · H], extents?, first h [N, H]?, first c [N, H]?, extra?, steps?) → h, last h, and for an
/// LSTM c, last c. x holds the input's share of each gate, biases included. It is packed [rows, gates · H],
/// with offsets as extents, or [steps, N, gates · H], with lengths; h and c are laid out alike, with zeros in
/// the padding. With g for `gate`, a for `candidate` and s for `squash`:
///
///   simple  h' = a(x + hU)
///   gru     r, z = g(x + hU);  n = a(x + r · (hU + extra));  h' = z · h + (1 - z) · n
///   lstm    i, f, n, o = x + hU;  c' = g(f) · c + g(i) · a(n);  h' = g(o) · s(c')
///
/// An LSTM's `extra` [3 · H] are peepholes: they add multiples of c to i and to f, and of c' to o.
///
/// With `steps` [gates · H], U is int8 and they scale its columns; what it multiplies is then quantized row
/// by row, as QuantizeRows does.
struct Recurrent {
  enum Cell : uint8_t { simple, gru, lstm };
  enum Activation : uint8_t { identity, sigmoid, tanh, relu };
  static constexpr const char* name = "recurrent";
  Cell cell = simple;
  bool reverse = false;
  Activation gate = sigmoid, candidate = tanh, squash = tanh;
  /// For a GRU: n = a(x + (r · h)U), as Cho et al. had it.
  bool reset_first = false;
  /// For a GRU: h' = (1 - z) · h + z · n.
  bool gate_admits = false;

  int64_t gates() const { return cell == simple ? 1 : cell == gru ? 3 : 4; }

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const;
};

/// A Recurrent whose int8 weights were packed ahead.
struct PackedRecurrent {
  static constexpr const char* name = "packed_recurrent";
  Recurrent recurrent;
  /// For all the gates; or for a GRU's first two, and its last.
  std::shared_ptr<const std::vector<kernels::DotWeights>> weights;

  PackedRecurrent(const Recurrent& recurrent, const Tensor& integers, const Tensor& steps,
                  const Context& context);

  Types infer(Inputs in) const { return recurrent.infer(in); }
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const { return recurrent.flops(in, out); }
};

}  // namespace sampan
