#include "core/trimmed.h"

#include "core/error.h"

namespace sampan::trimmed {

void refuse(std::string_view parts) {
  fail<UnsupportedError>("this build of Sampan was trimmed for other models (SAMPAN_TRIM_FOR), and lacks:{}",
                         parts);
}

void refuse_op(std::string_view name) { refuse(text("\n  the op {}", name)); }

}  // namespace sampan::trimmed
