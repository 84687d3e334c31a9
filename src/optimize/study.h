// What running samples through a float model tells about quantizing it.
#pragma once

#include "optimize/check.h"
#include "optimize/sites.h"

namespace sampan::optimize {

/// What quantizing a site's value, or a layer's weights, does.
struct Harm {
  Ratio local;
  /// The square of the relative error that it gives the judged values.
  double effect = 0;
};

/// Each step is one pass over the samples, and needs the steps before it.
class Study {
 public:
  /// All arguments must outlive it.
  Study(const Network& network, const std::vector<Layer>& layers, std::vector<Site>& sites,
        const Samples& samples, const Progress& progress, Context& context);

  /// Counts the work, and gathers the sites' extremes and the layers' moments.
  void survey();
  /// Gives each site its grid, or has it stay float if too little was seen of it.
  void choose_grids();
  /// In its place, for sites whose rows are quantized at run time.
  void choose_divisors();
  /// Measures the harm that each site's grid and each layer's rounded weights do.
  void weigh(const std::vector<Rounded>& weights);
  /// The relative error in the judged values once `change` is made to the network's graph.
  double error_after(Change change);

  size_t surveyed() const { return surveyed_; }
  /// Whether every sample surveyed `is_blank`.
  bool saw_only_blanks() const { return saw_only_blanks_; }
  /// By node and by value, for one sample on average.
  double flops(int node) const { return flops_[node] / static_cast<double>(surveyed_); }
  double elements(int value) const { return elements_[value] / static_cast<double>(surveyed_); }
  const Moments& moments(size_t layer) const { return moments_[layer]; }
  const Harm& harm_of_site(size_t site) const { return site_harms_[site]; }
  const Harm& harm_of_weights(size_t layer) const { return weight_harms_[layer]; }

 private:
  size_t pass(std::string_view stage, size_t most, FunctionRef<void(const Sample&)> use) const;
  std::vector<Tensor> arguments(const Sample& sample) const;
  bool reads_int8(int node, int site) const;

  const Network& network_;
  const std::vector<Layer>& layers_;
  std::vector<Site>& sites_;
  const Samples& samples_;
  const Progress& progress_;
  Context& context_;
  Tracer tracer_;
  /// By value and by node; -1 for none.
  std::vector<int> site_of_, layer_at_;

  size_t surveyed_ = 0;
  bool saw_only_blanks_ = true;
  std::vector<double> flops_, elements_;
  std::vector<Extremes> extremes_;
  std::vector<Moments> moments_;
  std::vector<Harm> site_harms_, weight_harms_;
};

}  // namespace sampan::optimize
