#include "optimize/report.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/utf8.h"

namespace sampan::optimize {
namespace {

std::string percent(double share) { return std::isnan(share) ? "-" : text("{:.2f}%", 100 * share); }

}  // namespace

std::string to_string(const Report& report) {
  constexpr std::string_view row = "{:<15}{:>8}{:>9}{:>9}{:>9}  {:<28}{}\n";
  std::string out = text(row, "layer", "work", "input", "weights", "effect", "runs in", "from");
  size_t narrow = 0;
  for (const LayerReport& layer : report.layers) {
    narrow += layer.why_float.empty() ? 1 : 0;
    out += text(row, layer.kind, percent(layer.work), percent(layer.input_error), percent(layer.weight_error),
                percent(layer.effect), layer.why_float.empty() ? "int8" : "float: " + layer.why_float,
                escaped(layer.name));
  }
  out += text("\n{} of {} layers are int8", narrow, report.layers.size());
  if (report.samples > 0) {
    out +=
        text(", with {:.1f}% of the arithmetic.\nOn {} {}sample{}, the outputs differ from float32's by {}",
             100 * report.int8_work, report.samples, report.is_made_up ? "made-up " : "",
             report.samples == 1 ? "" : "s", percent(report.error));
  }
  out += ".";
  for (const std::string& note : report.notes) out += "\n" + note;
  return out;
}

}  // namespace sampan::optimize
