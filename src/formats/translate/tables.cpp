// The list of the tables in this folder.
#include <algorithm>

#include "core/trimmed.h"
#include "formats/translate.h"
#include "formats/words.h"

namespace sampan::formats {

// One for each file, in alphabetical order here and below.
Rules activation_rules();
Rules algebra_rules();
Rules anchor_rules();
Rules arithmetic_rules();
Rules array_rules();
Rules attention_rules();
Rules channel_rules();
Rules control_rules();
Rules convolution_rules();
Rules creation_rules();
Rules decoding_rules();
Rules detection_rules();
Rules generation_rules();
Rules indexing_rules();
Rules loss_rules();
Rules normalization_rules();
Rules ordering_rules();
Rules pointwise_rules();
Rules product_rules();
Rules quantization_rules();
Rules rearranging_rules();
Rules recurrent_rules();
Rules reduction_rules();
Rules resampling_rules();
Rules sampling_rules();
Rules sequence_rules();
Rules shaping_rules();
Rules slicing_rules();
Rules statistics_rules();

namespace {

constexpr RuleTable table(std::string_view name, Rules (*rules)()) {
  return {name, trimmed::keeps(name) ? rules : nullptr};
}

// clang-format off
constexpr RuleTable tables[] = {
    table("activation_rules", activation_rules),
    table("algebra_rules", algebra_rules),
    table("anchor_rules", anchor_rules),
    table("arithmetic_rules", arithmetic_rules),
    table("array_rules", array_rules),
    table("attention_rules", attention_rules),
    table("channel_rules", channel_rules),
    table("control_rules", control_rules),
    table("convolution_rules", convolution_rules),
    table("creation_rules", creation_rules),
    table("decoding_rules", decoding_rules),
    table("detection_rules", detection_rules),
    table("generation_rules", generation_rules),
    table("indexing_rules", indexing_rules),
    table("loss_rules", loss_rules),
    table("normalization_rules", normalization_rules),
    table("ordering_rules", ordering_rules),
    table("pointwise_rules", pointwise_rules),
    table("product_rules", product_rules),
    table("quantization_rules", quantization_rules),
    table("rearranging_rules", rearranging_rules),
    table("recurrent_rules", recurrent_rules),
    table("reduction_rules", reduction_rules),
    table("resampling_rules", resampling_rules),
    table("sampling_rules", sampling_rules),
    table("sequence_rules", sequence_rules),
    table("shaping_rules", shaping_rules),
    table("slicing_rules", slicing_rules),
    table("statistics_rules", statistics_rules),
};
// clang-format on

}  // namespace

std::span<const RuleTable> rule_tables() { return tables; }

Rules all_rules() {
  Rules rules;
  for (const RuleTable& each : tables) {
    const Rules more = each.rules ? each.rules() : Rules();
    rules.insert(rules.end(), more.begin(), more.end());
  }
  return rules;
}

std::vector<std::string> supported_ops(Dialect dialect) {
  std::vector<std::string> names;
  for (const Rule& rule : all_rules()) {
    std::string_view words = rule.names(dialect);
    while (!words.empty()) names.emplace_back(take_word(words, ' '));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace sampan::formats
