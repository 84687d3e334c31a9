#include "ops/fused/station.h"

#include <algorithm>
#include <cmath>

namespace sampan::fused {

using kernels::Activation;
using kernels::Function;

bool Station::can_take(const Layer& layer, Inputs in, const Shape& out) {
  for (int i = layer.core->maps(); i < layer.core->inputs(); ++i) {
    if (in.has(i) && !in[i].value.defined()) return false;
  }
  if (layer.addend_code &&
      Extent::of(in[layer.steps[0].operand].shape, out.rank()) != Extent::of(out, out.rank()))
    return false;
  return out.count() > 0 && layer.core->shape(in) == out;
}

Station::Station(const Layer& layer, Inputs in, std::span<const int> input_ids, const Shape& out,
                 int output_id)
    : output(output_id),
      extent(Extent::of(out, out.rank())),
      element_bytes(static_cast<int64_t>(size_of(layer.dtype()))),
      maps_(layer.core->maps()),
      addend_code_(layer.addend_code.get()),
      code_(layer.code.get()),
      steps_(layer.steps) {
  const auto size_of_input = [&](int index) { return static_cast<int64_t>(size_of(in[index].dtype)); };
  const auto extent_of = [&](int index) { return Extent::of(in[index].shape, out.rank()); };
  stage_ = layer.core->stage(in, extent_of(0), extent);
  for (int i = 0; i < static_cast<int>(maps_); ++i) {
    feeds.push_back({input_ids[i], extent_of(i), !stage_ || !stage_->reads_whole, size_of_input(i)});
  }
  for (Step& step : steps_) {
    if (step.operand < 0) continue;
    const Extent operand = extent_of(step.operand);
    feeds.push_back(
        {input_ids[step.operand], operand, operand.height == extent.height, size_of_input(step.operand)});
    step.operand = static_cast<int>(feeds.size()) - 1;
  }

  int64_t least_rows = 1;
  if (stage_) {
    if (stage_->finishes) take_finish();
    least_rows = stage_->least_rows;
    row_multiple = stage_->row_multiple;
    weight_bytes = stage_->weight_bytes;
    row_work = stage_->row_work;
    spreads = stage_->spreads;
    is_local = stage_->is_local;
    is_row_local = is_local || stage_->is_row_local;
  }
  encodes_last_ = code_ && !(stage_ && stage_->takes_bytes && steps_.empty());
  // Passing over an element takes about as long as four multiply-adds.
  row_work += 4.0 * static_cast<double>(extent.row()) * static_cast<double>(1 + steps_.size());
  // A band's input and output should share the first-level cache.
  const int64_t bytes = std::max(encodes_last_ ? 4 * extent.row() : row_bytes(),
                                 feeds[0].extent.image() / extent.height * feeds[0].element_bytes);
  band_rows = round_up(std::max(least_rows, kernels::first_level_bytes / bytes), row_multiple);
}

void Station::take_finish() {
  auto step = steps_.begin();
  const auto next_is = [&](Function function) { return step != steps_.end() && step->function == function; };
  if (stage_->takes_addend && next_is(Function::add) && feeds[step->operand].extent == extent)
    addend_ = step++->operand;
  if (next_is(Function::clamp)) {
    activation_ = {Activation::clamp, step->a, step->b};
    ++step;
  } else if (next_is(Function::hard_swish)) {
    activation_ = {Activation::hard_swish, 0, 1, step->a, step->b};
    ++step;
    if (next_is(Function::affine) && std::isfinite(step->a)) {
      // s * x * clamp(t, 0, 1) = x * clamp(s * t, 0, s), with the bounds swapped if s is negative.
      const float s = step->a;
      activation_ = {Activation::hard_swish, std::min(s, 0.F),       std::max(s, 0.F),
                     activation_.slope * s,  activation_.offset * s, step->b};
      ++step;
    }
  }
  steps_.erase(steps_.begin(), step);
}

void Station::merge_images() {
  const auto merges = [&](const Feed& feed) {
    return (feed.extent.images == extent.images && feed.extent.height == extent.height) ||
           (feed.extent.images == 1 && feed.extent.height == 1);
  };
  if (!is_local || !std::all_of(feeds.begin(), feeds.end(), merges)) return;
  for (Feed& feed : feeds) feed.extent.height *= std::exchange(feed.extent.images, 1);
  extent.height *= std::exchange(extent.images, 1);
}

/// To whole rows, or to some pixels of one.
void Station::apply_steps(const Job& job, Rows rows, int64_t first_pixel, int64_t pixels) const {
  const int64_t skipped = first_pixel * extent.channels;
  for (const Step& step : steps_) {
    const Map* source = !stage_ && &step == steps_.data() ? job.in.data() : nullptr;
    for (int64_t y = rows.begin, count = 0; y < rows.end; y += count) {
      count = source ? std::min(rows.end - y, source->run(y)) : rows.end - y;
      float* out = job.out + (y - job.rows.begin) * extent.row() + skipped;
      kernels::Pass pass{step.function, step.a, step.b, source ? source->row(y) + skipped : out, out};
      if (step.operand >= 0) {
        const Extent& operand = feeds[step.operand].extent;
        const bool same_for_all = operand.height == 1 && operand.width == 1;
        const bool one_each = operand.height == extent.height && operand.width == extent.width;
        const Map& map = job.in[step.operand];
        if (!same_for_all) count = one_each ? std::min(count, map.run(y)) : 1;
        pass.operand_pixel = !same_for_all && operand.width == extent.width ? operand.channels : 0;
        pass.operand_channel = operand.channels == 1 ? 0 : 1;
        pass.operand = map.row(operand.height == 1 ? 0 : y) + first_pixel * pass.operand_pixel;
      }
      pass.pixels = count * pixels;
      pass.channels = extent.channels;
      job.kernels.pass(pass);
    }
  }
}

void Station::compute(Job job) const {
  if (addend_ >= 0) job.addend = &job.in[addend_];
  job.addend_code = addend_code_;
  job.activation = activation_;
  if (!encodes_last_) {
    job.code = code_;
    return compute_floats(job);
  }
  uint8_t* const out = job.bytes();
  const int64_t rows = job.rows.count();
  job.out = job.scratch + stage_scratch(rows);
  const bool only_encodes = !stage_ && steps_.empty();
  if (!only_encodes) compute_floats(job);
  const Map floats = only_encodes ? job.in[0] : Map{job.bytes(), 4 * extent.row(), rows, job.rows.begin};
  for (int64_t y = job.rows.begin, count = 0; y < job.rows.end; y += count) {
    count = std::min(job.rows.end - y, floats.run(y));
    job.kernels.encode(floats.row(y), count * extent.width, extent.channels, code_->coding(),
                       out + (y - job.rows.begin) * extent.row());
  }
}

void Station::compute_floats(const Job& job) const {
  if (stage_) {
    stage_->compute(job);
  } else if (steps_.empty()) {
    for (int64_t y = job.rows.begin; y < job.rows.end; ++y)
      std::copy_n(job.in[0].bytes(y), row_bytes(), job.bytes() + (y - job.rows.begin) * row_bytes());
  }
  if (steps_.empty()) return;
  const int64_t rows = job.rows.count(), threads = rows * extent.row() > 8192 ? job.threads() : 1;
  job.spread(threads, [&](int64_t task, float*) {
    const auto bound = [&](int64_t count, int64_t index) { return count * index / threads; };
    if (rows >= threads) {
      apply_steps(job, {job.rows.begin + bound(rows, task), job.rows.begin + bound(rows, task + 1)}, 0,
                  extent.width);
      return;
    }
    const int64_t first = bound(extent.width, task);
    for (int64_t y = job.rows.begin; y < job.rows.end; ++y) {
      apply_steps(job, {y, y + 1}, first, bound(extent.width, task + 1) - first);
    }
  });
}

}  // namespace sampan::fused
