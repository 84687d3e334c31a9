#include "optimize/report.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/utf8.h"

namespace sampan::optimize {
namespace {

std::string percent(double share) { return std::isnan(share) ? "-" : text("{:.2f}%", 100 * share); }

std::string table_of_layers(const Report& report) {
  constexpr std::string_view row = "{:<15}{:>8}{:>9}{:>9}{:>9}  {:<28}{}\n";
  std::string out = text(row, "layer", "work", "input", "weights", "effect", "runs in", "origin");
  size_t in_int8 = 0;
  for (const LayerReport& layer : report.layers) {
    in_int8 += layer.why_float.empty() ? 1 : 0;
    out += text(row, layer.kind, percent(layer.work), percent(layer.input_error), percent(layer.weight_error),
                percent(layer.effect), layer.why_float.empty() ? "int8" : "float: " + layer.why_float,
                escaped(layer.origin));
  }
  out += text("\n{} of {} layers are int8", in_int8, report.layers.size());
  if (report.samples > 0) out += text(", with {:.1f}% of the arithmetic", 100 * report.int8_work);
  return out + ".";
}

}  // namespace

std::string to_string(const Report& report) {
  std::string out = report.layers.empty() ? "" : table_of_layers(report);
  const auto add_line = [&](const std::string& line) { out += out.empty() ? line : "\n" + line; };
  if (report.samples > 0) {
    add_line(text("On {} {}sample{}, the outputs differ from the original's by {}.", report.samples,
                  report.is_made_up ? "made-up " : "", report.samples == 1 ? "" : "s",
                  percent(report.error)));
  }
  std::ranges::for_each(report.notes, add_line);
  return out;
}

}  // namespace sampan::optimize
