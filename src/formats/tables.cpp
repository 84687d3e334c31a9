// The list of the tables in translate/.
#include "formats/translate.h"

namespace sampan::formats {

// One for each file, in alphabetical order here and below.
Rules activation_rules();
Rules arithmetic_rules();
Rules convolution_rules();
Rules creation_rules();
Rules normalization_rules();
Rules quantization_rules();
Rules reduction_rules();
Rules shaping_rules();

Rules all_rules() {
  Rules rules;
  // clang-format off
  for (const auto table : {
           activation_rules,
           arithmetic_rules,
           convolution_rules,
           creation_rules,
           normalization_rules,
           quantization_rules,
           reduction_rules,
           shaping_rules,
       }) {
    // clang-format on
    const Rules more = table();
    rules.insert(rules.end(), more.begin(), more.end());
  }
  return rules;
}

}  // namespace sampan::formats
