#include "core/numbers.h"

#ifndef __cpp_lib_to_chars

#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace sampan {

std::optional<double> parse_real(std::string_view digits) {
  // strtod takes more than std::from_chars: spaces, a plus sign and hexadecimal numbers.
  if (digits.empty() || digits[0] == '+' || digits.find_first_of(" \t\n\v\f\rxX") != digits.npos) return {};
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(digits);
  char* end = nullptr;
  const locale_t former = uselocale(plain);
  errno = 0;
  const double value = std::strtod(terminated.c_str(), &end);
  const bool in_range = errno == 0 || (value != 0 && std::isfinite(value));
  uselocale(former);
  return in_range && end == terminated.c_str() + terminated.size() ? std::optional(value) : std::nullopt;
}

}  // namespace sampan

#endif
