#include "ops/fused/band.h"

#include <algorithm>
#include <array>

#include "ops/fused/subnormals.h"

namespace sampan::fused {
namespace {

Map whole(const Tensor& tensor, const Extent& extent, int64_t image) {
  const int64_t row = extent.row() * static_cast<int64_t>(size_of(tensor.dtype()));
  return {static_cast<uint8_t*>(tensor.raw()) + (extent.images == 1 ? 0 : image) * extent.height * row, row,
          std::max<int64_t>(extent.height, 1)};
}

}  // namespace

/// The order in which one thread computes its rows.
class Band::Walk {
 public:
  Walk(const Band& band, Rows last) : band_(band) {
    const size_t count = band.stations_.size();
    ranges_.fill({INT64_MAX, 0});
    ranges_[count - 1] = last;
    for (size_t i = count; i-- > 0;) {
      done_[i] = ranges_[i].begin;
      if (ranges_[i].count() <= 0) continue;
      for_sources(i, ranges_[i], [&](size_t source, Rows rows) {
        ranges_[source] = {std::min(ranges_[source].begin, rows.begin),
                           std::max(ranges_[source].end, rows.end)};
      });
    }
  }

  int64_t origin(size_t station) const { return ranges_[station].begin; }

  /// Calls `compute(station, rows)` until `station` has its rows up to `end`.
  template <class F>
  void pull(size_t station, int64_t end, const F& compute) {
    while (done_[station] < end) {
      const Rows rows = next(station);
      for_sources(station, rows, [&](size_t source, Rows needed) { pull(source, needed.end, compute); });
      compute(station, rows);
      done_[station] = rows.end;
    }
  }

  /// The first row of `station` that anything will still read.
  int64_t oldest_needed(size_t station) const {
    int64_t oldest = done_[station];
    for (size_t reader = station + 1; reader < band_.stations_.size(); ++reader) {
      const std::vector<int>& sources = band_.sources_[reader];
      if (done_[reader] >= ranges_[reader].end) continue;
      for (size_t feed = 0; feed < sources.size(); ++feed) {
        if (sources[feed] != static_cast<int>(station)) continue;
        oldest = std::min(oldest, band_.stations_[reader].needs(feed, next(reader)).begin);
      }
    }
    return oldest;
  }

 private:
  Rows next(size_t station) const {
    return {done_[station],
            std::min(ranges_[station].end, done_[station] + band_.stations_[station].band_rows)};
  }

  template <class F>
  void for_sources(size_t station, Rows rows, const F& f) const {
    const std::vector<int>& sources = band_.sources_[station];
    for (size_t feed = 0; feed < sources.size(); ++feed) {
      if (sources[feed] < 0) continue;
      const Rows needed = band_.stations_[station].needs(feed, rows);
      if (needed.count() > 0) f(sources[feed], needed);
    }
  }

  const Band& band_;
  std::array<Rows, max_stations> ranges_;
  std::array<int64_t, max_stations> done_{};
};

Band::Band(std::vector<Station> stations, bool keeps_previous, int threads)
    : stations_(std::move(stations)),
      first_kept_(stations_.size() - (keeps_previous ? 2 : 1)),
      ring_rows_(first_kept_),
      ring_at_(first_kept_) {
  Station& last = stations_.back();
  if (stations_.size() == 1) last.merge_images();
  double work = 0;
  for (const Station& station : stations_) {
    work += station.row_work * static_cast<double>(station.extent.height);
    std::vector<int>& sources = sources_.emplace_back();
    for (const Station::Feed& feed : station.feeds) {
      const auto maker = std::find_if(stations_.begin(), stations_.end(),
                                      [&](const Station& s) { return s.output == feed.id; });
      sources.push_back(maker == stations_.end() ? -1 : static_cast<int>(maker - stations_.begin()));
    }
  }

  // Less work than this is done before another core could fetch its share.
  const double least_task = 150e3;
  const int64_t images = last.extent.images;
  is_parallel_ = work * static_cast<double>(images) >= 2 * least_task;
  if (threads > 1 && is_parallel_ && images % threads != 0 && images < int64_t{4} * threads) {
    as_team_ = stations_.size() == 1 && prefers_team(last, threads);
    if (keeps_previous) last.row_multiple = stations_[first_kept_].row_multiple;
    const int64_t most = std::min<int64_t>(threads, ceil_div(last.extent.height, last.row_multiple));
    if (!as_team_) splits_ = std::clamp<int64_t>(static_cast<int64_t>(work / least_task), 1, most);
  }
  if (as_team_) last.band_rows = last.extent.height;

  for (Station& station : stations_) {
    station.band_rows = std::min(station.band_rows, station.extent.height);
    scratch_ = std::max(scratch_, round_up(station.scratch(station.band_rows), 16));
  }
  for (int64_t split = 0; first_kept_ > 0 && split < splits_; ++split) {
    Walk walk(*this, rows_of(split));
    walk.pull(stations_.size() - 1, rows_of(split).end, [&](size_t i, Rows rows) {
      if (!keeps(i)) ring_rows_[i] = std::max(ring_rows_[i], rows.end - walk.oldest_needed(i));
    });
  }
  for (size_t i = 0; i < first_kept_; ++i) {
    // A whole number of bands, so that none wraps around.
    ring_rows_[i] = round_up(std::max<int64_t>(ring_rows_[i], 1), stations_[i].band_rows);
    ring_at_[i] = scratch_;
    scratch_ += round_up(ring_rows_[i] * stations_[i].row_bytes(), 64) / 4 + 16;
  }
}

Rows Band::rows_of(int64_t split) const {
  const Station& last = stations_.back();
  const int64_t units = ceil_div(last.extent.height, last.row_multiple);
  const auto bound = [&](int64_t i) {
    return std::min(last.extent.height, units * i / splits_ * last.row_multiple);
  };
  return {bound(split), bound(split + 1)};
}

void Band::announce_next(size_t i, Rows rows, std::span<const Map> maps, const Map& out,
                         kernels::Upcoming& upcoming) const {
  const auto is_far = [](const Map& map) { return map.held * map.row_bytes > kernels::second_level_bytes; };
  const Station& station = stations_[i];
  const Rows next{rows.end, std::min(rows.end + station.band_rows, station.extent.height)};
  if (next.count() <= 0) return;
  for (size_t k = 0; k < station.feeds.size(); ++k) {
    const Station::Feed& feed = station.feeds[k];
    if (sources_[i][k] >= 0 || !feed.by_rows || !is_far(maps[k])) continue;
    const Rows fresh{station.needs(k, rows).end, station.needs(k, next).end};
    if (fresh.count() > 0) upcoming.add(maps[k].row(fresh.begin), fresh.count() * maps[k].row_bytes);
  }
  if (keeps(i) && is_far(out)) upcoming.add(out.row(next.begin), next.count() * out.row_bytes);
}

void Band::run(Context& context, std::span<const Tensor* const> tensors) const {
  const bool uses_threads = is_parallel_ && context.threads() > 1;
  const bool has_team = as_team_ && uses_threads;
  float* const all_scratch = context.scratch(scratch_ * (uses_threads ? context.threads() : 1));
  const auto run_task = [&](int64_t task, int thread) {
    // A team's threads each do this for themselves: one that started now would inherit it for good.
    std::optional<FlushSubnormals> flush;
    if (!has_team) flush.emplace();
    float* const scratch = all_scratch + thread * scratch_;
    const int64_t image = task / splits_;
    const Rows range = rows_of(task % splits_);
    Walk walk(*this, range);
    std::array<Map, max_stations> outputs;
    for (size_t i = 0; i < stations_.size(); ++i) {
      const Station& station = stations_[i];
      outputs[i] = keeps(i) ? whole(*tensors[station.output], station.extent, image)
                            : Map{reinterpret_cast<uint8_t*>(scratch + ring_at_[i]), station.row_bytes(),
                                  ring_rows_[i], walk.origin(i)};
    }
    std::array<Map, max_feeds> maps;
    kernels::Upcoming upcoming;

    walk.pull(stations_.size() - 1, range.end, [&](size_t i, Rows rows) {
      const Station& station = stations_[i];
      for (size_t k = 0; k < station.feeds.size(); ++k) {
        const Station::Feed& feed = station.feeds[k];
        maps[k] =
            sources_[i][k] >= 0 ? outputs[sources_[i][k]] : whole(*tensors[feed.id], feed.extent, image);
      }
      announce_next(i, rows, maps, outputs[i], upcoming);
      station.compute({.kernels = context.kernels(),
                       .in = std::span(maps).first(station.feeds.size()),
                       .rows = rows,
                       .out = outputs[i].row(rows.begin),
                       .scratch = scratch,
                       .upcoming = has_team ? nullptr : &upcoming,
                       .team = has_team ? &context : nullptr,
                       .scratch_step = scratch_});
    });
  };
  const int64_t tasks = stations_.back().extent.images * splits_;
  if (uses_threads && !as_team_) return context.parallel(tasks, run_task);
  for (int64_t task = 0; task < tasks; ++task) run_task(task, 0);
}

}  // namespace sampan::fused
