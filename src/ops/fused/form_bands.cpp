// Which layers to chain. Costs are in bytes moved to or from the third-level cache.
#include <algorithm>
#include <limits>

#include "ops/fused/band.h"

namespace sampan::fused {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
/// The part of a second-level cache of 1 MB that a whole band, with its weights and rings, can count on.
constexpr double cache = 850e3;
/// The multiply-adds that take as long as moving one byte.
constexpr double work_per_byte = 2;

/// Threads meeting after a band, and one call of a stage.
constexpr double barrier = 40e3, call = 200;
/// Rings that overflow the cache push the weights out too, so they cost a little more than whole maps would.
constexpr double thrashing = 1.2;

/// Of a station's output, or of a feed.
double image_bytes(const auto& map) { return static_cast<double>(map.extent.image() * map.element_bytes); }

/// Writing a whole map and reading it back. A small one stays in the cache; a huge one goes to main memory,
/// and sets how much of that a run needs.
double cost_of_keeping(const Station& station, int threads) {
  const double bytes = image_bytes(station);
  const double spilled = std::clamp(bytes / threads / cache * 2 - 0.4, 0.0, 1.0);
  return 2 * bytes * spilled * std::clamp(bytes / 3e6, 1.0, 6.0);
}

/// Whether the last station only sums up, row by row, the one before it, whose output is needed later too.
bool keeps_previous(std::span<const Station> group, size_t end) {
  return group.size() > 1 && group[group.size() - 2].last_reader >= end;
}

/// The cost of running `group`, which ends before station `end`, as one band.
double cost_of_band(std::span<const Station> group, size_t end, int threads) {
  const Station& last = group.back();
  const bool keeps = keeps_previous(group, end);
  const size_t rings = group.size() - (keeps ? 2 : 1);
  double cost = cost_of_keeping(last, threads) + (threads > 1 ? barrier : 0);
  if (group.size() == 1) return cost;
  if (keeps) {
    const Station& previous = group[rings];
    if (last.feeds.size() != 1 || last.feeds[0].id != previous.output || !last.is_row_local) return never;
    cost += cost_of_keeping(previous, threads) * 0.9;
  }

  // Going backwards: the rows of each station that one band of its readers spans, and that the middle of the
  // map needs beyond its own share.
  int64_t spans[Band::max_stations] = {};
  Rows shares[Band::max_stations];
  std::fill_n(shares, group.size(), Rows{INT64_MAX, 0});
  const int64_t share = std::max<int64_t>(1, last.extent.height / threads);
  shares[group.size() - 1] = {(last.extent.height - share) / 2, (last.extent.height + share) / 2};
  double held = 0, scratch = 0, passing = 0, overlap = 0;
  for (size_t i = group.size(); i-- > 0;) {
    const Station& station = group[i];
    if (i < rings && (station.last_reader >= end || spans[i] == 0)) return never;
    if (station.extent.images != last.extent.images || (threads > 1 && prefers_team(station, threads)))
      return never;
    const int64_t height = station.extent.height, rows = std::min(station.band_rows, height);
    for (size_t k = 0; k < station.feeds.size(); ++k) {
      const Station::Feed& feed = station.feeds[k];
      for (size_t source = 0; source < i; ++source) {
        if (group[source].output != feed.id) continue;
        if (!feed.by_rows || feed.extent != group[source].extent) return never;
        const Rows band = station.needs(k, {(height - rows) / 2, (height + rows) / 2});
        const Rows all = station.needs(k, shares[i]);
        // A second reader lags behind the first.
        spans[source] += std::max<int64_t>(band.count(), 1);
        shares[source] = {std::min(shares[source].begin, all.begin), std::max(shares[source].end, all.end)};
      }
    }
    if (shares[i].count() <= 0) return never;
    const double bands = static_cast<double>(ceil_div(height, rows));
    const double ring = static_cast<double>(std::min(height, i < rings ? spans[i] + rows - 1 : rows));
    held += ring * static_cast<double>(station.row_bytes()) + static_cast<double>(station.weight_bytes);
    scratch = std::max(scratch, 4.0 * static_cast<double>(station.scratch(rows)));
    passing +=
        (i < rings ? 2 * image_bytes(station) : 0) + bands * static_cast<double>(station.weight_bytes) / 4;
    overlap +=
        station.row_work * static_cast<double>(std::max<int64_t>(shares[i].count() * threads - height, 0));
    cost += bands * call;
  }
  const double overflow = std::clamp((held + scratch) / cache - 1, 0.0, 1.0);
  // Two threads have one border between them, but the middle share was given two.
  return cost + overflow * passing * thrashing + overlap / work_per_byte * (threads - 1) / threads;
}

}  // namespace

// Split by rows, every thread reads all the weights; split by columns, all the input.
bool prefers_team(const Station& station, int threads) {
  const int64_t units = ceil_div(station.extent.height, station.row_multiple);
  const auto weights = static_cast<double>(station.weight_bytes);
  const bool rows_split_unevenly = units < int64_t{4} * threads && units % threads != 0 && weights > 100e3;
  const bool weights_outweigh_input = weights > 3.0 * image_bytes(station.feeds[0]) + 200e3;
  return station.spreads && (units < threads || rows_split_unevenly || weights_outweigh_input);
}

std::vector<Band> form_bands(std::vector<Station> stations, int threads) {
  // The cheapest way to run the first `end` stations, and where its last band starts.
  std::vector<double> best(stations.size() + 1, never);
  std::vector<size_t> start(stations.size() + 1);
  best[0] = 0;
  for (size_t end = 1; end <= stations.size(); ++end) {
    for (size_t size = 1; size <= std::min<size_t>(end, Band::max_stations); ++size) {
      if (size > 2 && stations[end - size].last_reader >= end) break;
      const double cost =
          best[end - size] + cost_of_band(std::span(stations).subspan(end - size, size), end, threads);
      if (cost >= best[end]) continue;
      best[end] = cost;
      start[end] = end - size;
    }
  }
  std::vector<Band> bands;
  for (size_t end = stations.size(); end > 0; end = start[end]) {
    const std::span group = std::span(stations).subspan(start[end], end - start[end]);
    const bool keeps = keeps_previous(group, end);
    bands.emplace_back(
        std::vector<Station>(std::move_iterator(group.begin()), std::move_iterator(group.end())), keeps,
        threads);
  }
  std::reverse(bands.begin(), bands.end());
  return bands;
}

}  // namespace sampan::fused
