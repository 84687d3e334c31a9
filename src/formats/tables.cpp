// The list of the tables in translate/.
#include "formats/translate.h"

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

Rules all_rules() {
  Rules rules;
  // clang-format off
  for (const auto table : {
           activation_rules,
           algebra_rules,
           anchor_rules,
           arithmetic_rules,
           array_rules,
           attention_rules,
           channel_rules,
           control_rules,
           convolution_rules,
           creation_rules,
           decoding_rules,
           detection_rules,
           generation_rules,
           indexing_rules,
           loss_rules,
           normalization_rules,
           ordering_rules,
           pointwise_rules,
           product_rules,
           quantization_rules,
           rearranging_rules,
           recurrent_rules,
           reduction_rules,
           resampling_rules,
           sampling_rules,
           sequence_rules,
           shaping_rules,
           slicing_rules,
           statistics_rules,
       }) {
    // clang-format on
    const Rules more = table();
    rules.insert(rules.end(), more.begin(), more.end());
  }
  return rules;
}

}  // namespace sampan::formats
