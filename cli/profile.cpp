#include "cli/profile.h"

#include <algorithm>

#include "cli/output.h"
#include "graph/control.h"

namespace sampan::cli {
namespace {

/// Keeps a trace of a long loop to a size that Perfetto opens.
constexpr size_t most_events = 1 << 20;

struct Work {
  double seconds = 0, flops = 0;
  int nodes = 0;

  void add(const Work& other) {
    seconds += other.seconds;
    flops += other.flops;
    nodes += other.nodes;
  }
  double gflops() const { return seconds > 0 ? flops / seconds / 1e9 : 0; }
};

std::string headings() { return text("{:>9} {:>6} {:>8} {:>7}", "ms", "time", "GFLOP/s", "of peak"); }

std::string columns(const Work& work, const Work& all, double peak_gflops) {
  const double share = all.seconds > 0 ? work.seconds / all.seconds : 0;
  const std::string time = text("{:>9.3f} {:>5.1f}%", 1e3 * work.seconds, 100 * share);
  if (work.flops == 0) return text("{} {:>8} {:>7}", time, "-", "-");
  return text("{} {:>8.1f} {:>6.0f}%", time, work.gflops(), 100 * work.gflops() / peak_gflops);
}

std::string first_output(const Executed& executed) {
  const Tensor* output = executed.outputs.empty() ? nullptr : executed.outputs[0];
  return output != nullptr ? describe(output->dtype(), output->shape()) : "";
}

/// Layers that ran together in bands of rows have one time, so they share a line.
std::string attributes_of(const Executed& executed) {
  std::string all;
  for (const int node : executed.band)
    all += (all.empty() ? "" : " -> ") + executed.graph.nodes()[node].op.describe();
  return executed.band.empty() ? executed.node.op.describe() : all;
}

}  // namespace

double percentile(std::vector<double> samples, double share) {
  std::sort(samples.begin(), samples.end());
  const double place = share * static_cast<double>(samples.size() - 1);
  const auto below = static_cast<size_t>(place);
  const size_t above = std::min(below + 1, samples.size() - 1);
  return samples[below] + (place - static_cast<double>(below)) * (samples[above] - samples[below]);
}

void Profile::add_run(const Model& model, const std::vector<Input>& inputs) {
  ++runs_;
  events_.clear();
  for (Entry& entry : entries_) {
    entry.seconds.push_back(0);
    entry.flops = 0;
  }
  Engine::of(model).run(inputs, {}, [&](const Executed& executed) {
    const auto [place, is_new] = index_.try_emplace(&executed.node, entries_.size());
    if (is_new) {
      entries_.push_back({.node = &executed.node,
                          .attributes = attributes_of(executed),
                          .output = first_output(executed),
                          .seconds = std::vector<double>(runs_),
                          .holds_blocks = !blocks_of(executed.node.op).empty()});
    }
    Entry& entry = entries_[place->second];
    entry.seconds.back() += executed.seconds;
    entry.flops += executed.flops;
    if (events_.size() < most_events) events_.push_back({place->second, executed.start, executed.seconds});
  });
}

void Profile::print_tables(double peak_gflops) const {
  std::vector<Work> works;
  std::map<std::string, Work> by_op;
  Work all;
  for (const Entry& entry : entries_) {
    works.push_back({percentile(entry.seconds, 0.5), entry.flops, 1});
    if (entry.holds_blocks) continue;
    by_op[entry.node->op.name()].add(works.back());
    all.add(works.back());
  }
  print("\n{}  {:<16} {:<24} {}", headings(), "op", "output", "attributes | origin");
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Node& node = *entries_[i].node;
    print("{}  {:<16} {:<24} {} | {}", columns(works[i], all, peak_gflops), node.op.name(),
          entries_[i].output, entries_[i].attributes, node.origin);
  }
  std::multimap<double, std::string, std::greater<>> slowest_first;
  for (const auto& [name, work] : by_op) {
    slowest_first.emplace(work.seconds,
                          text("{}  {:<16} {}", columns(work, all, peak_gflops), name, work.nodes));
  }
  print("\n{}  {:<16} {}", headings(), "op", "nodes");
  for (const auto& [seconds, line] : slowest_first) print_line(line);
  print("{}  {:<16} {}", columns(all, all, peak_gflops), "total", all.nodes);
}

std::string Profile::json(double peak_gflops) const {
  std::vector<std::string> nodes;
  for (const Entry& entry : entries_) {
    const Work work{percentile(entry.seconds, 0.5), entry.flops};
    nodes.push_back(json_object({{"op", json_string(entry.node->op.name())},
                                 {"attributes", json_string(entry.attributes)},
                                 {"origin", json_string(entry.node->origin)},
                                 {"output", json_string(entry.output)},
                                 {"ms", json_number(1e3 * work.seconds)},
                                 {"flops", json_number(work.flops)},
                                 {"gflops", json_number(work.gflops())},
                                 {"share_of_peak", json_number(work.gflops() / peak_gflops)}}));
  }
  return json_array(nodes);
}

std::string Profile::trace() const {
  std::vector<std::string> events;
  for (const Event& event : events_) {
    const Entry& entry = entries_[event.entry];
    const std::string details = json_object({{"attributes", json_string(entry.attributes)},
                                             {"origin", json_string(entry.node->origin)},
                                             {"output", json_string(entry.output)}});
    events.push_back(json_object({{"name", json_string(entry.node->op.name())},
                                  {"ph", json_string("X")},
                                  {"pid", "1"},
                                  {"tid", "1"},
                                  {"ts", json_number(1e6 * event.start)},
                                  {"dur", json_number(1e6 * event.seconds)},
                                  {"args", details}}));
  }
  return json_object({{"traceEvents", json_array(events)}}) + '\n';
}

}  // namespace sampan::cli
