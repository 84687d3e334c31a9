// Where a graph's values become int8, and the graph in which they do.
#pragma once

#include "optimize/ranges.h"
#include "optimize/rounding.h"

namespace sampan::optimize {

/// A value that may be quantized. The layers that read it are int8 if it is, and else float.
struct Site {
  int value = -1;
  /// Indices into the list of layers.
  std::vector<int> layers{};
  /// Whether every reader takes the int8 form, so that no other is stored. Else only `layers` do.
  bool is_shared = false;
  /// If it is a max pool, a nearest resize or a join of channels, the sites that it takes its levels from.
  std::vector<int> sources{};
  /// If it is quantized only to be smaller between two layers, the site that the first of those reads.
  int follows = -1;
  /// Whether 0 must be one of its levels. It need not be between two biases, which can take up a shift.
  bool needs_zero = true;
  /// Whether each row is quantized at run time. The grid then has no zeros, and its steps, if any, divide the
  /// channels first.
  bool is_per_row = false;
  Grid grid{};
  bool stays_float = false;

  /// `x` after its way to int8 and back.
  Value restored(Value x) const;
};

/// In the order of their values, so a site comes after its sources. Without `calibrated`, there are only the
/// inputs of `layers`.
std::vector<Site> find_sites(const Graph& graph, const std::vector<Layer>& layers, bool calibrated);

/// Which sites are quantized: those that need not stay float, and that an int8 layer gains from.
std::vector<bool> sites_in_use(const std::vector<Site>& sites);

/// `graph` with Quantize and Dequantize nodes for the sites in use. `weights` has an entry for each layer.
passes::GraphPointer with_int8(const Graph& graph, const std::vector<Layer>& layers,
                               const std::vector<Site>& sites, const std::vector<Rounded>& weights);

}  // namespace sampan::optimize
