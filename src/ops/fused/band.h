#pragma once

#include "ops/fused/station.h"

namespace sampan::fused {

/// Layers that run together, a few rows at a time. The last one pulls rows from those before it, whose
/// results live only in small rings. Each thread takes a range of the last layer's rows, and computes for
/// itself the overlap that this needs.
class Band {
 public:
  static constexpr int max_stations = 16, max_feeds = 32;

  /// With `keeps_previous`, the last station but one also writes its whole output.
  Band(std::vector<Station> stations, bool keeps_previous, int threads);

  const std::vector<Station>& stations() const { return stations_; }
  /// Whether a station's output is a tensor, rather than a ring.
  bool keeps(size_t station) const { return station >= first_kept_; }

  /// `tensors` is indexed by the stations' ids.
  void run(Context& context, std::span<const Tensor* const> tensors) const;

 private:
  class Walk;

  Rows rows_of(int64_t split) const;
  /// Adds what a station's band after `rows` will touch in large tensors.
  void announce_next(size_t station, Rows rows, std::span<const Map> maps, const Map& out,
                     kernels::Upcoming& upcoming) const;

  std::vector<Station> stations_;
  size_t first_kept_;
  /// For each feed of each station, the station that makes it, or -1.
  std::vector<std::vector<int>> sources_;
  /// For each station that is not kept, the rows in its ring and the ring's place in a thread's scratch
  /// space.
  std::vector<int64_t> ring_rows_, ring_at_;
  int64_t splits_ = 1, scratch_ = 0;
  bool as_team_ = false, is_parallel_ = false;
};

/// Whether threads should share a station's columns, rather than its rows.
bool prefers_team(const Station& station, int threads);

/// Groups consecutive stations so as to move the least data beyond the second-level cache.
std::vector<Band> form_bands(std::vector<Station> stations, int threads);

}  // namespace sampan::fused
