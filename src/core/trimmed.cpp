#include "core/trimmed.h"

#include "core/error.h"

namespace sampan::trimmed {

void refuse(std::string_view parts) {
  const std::string start = "this build of Sampan was trimmed for other models (SAMPAN_TRIM_FOR), and lacks:";
  // The importer's list quotes the refusals that it met on its way.
  std::string list(parts);
  const std::string quoted = start + "\n  ";
  for (size_t at = 0; (at = list.find(quoted, at)) != std::string::npos;) list.erase(at, quoted.size());
  throw UnsupportedError(start + list);
}

void refuse_op(std::string_view name) { refuse(text("\n  the op {}", name)); }

}  // namespace sampan::trimmed
