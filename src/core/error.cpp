#include "core/error.h"

#include <new>

namespace sampan {

std::string detail::format(std::string_view format, fmt::format_args args) {
  return fmt::vformat(format, args);
}

std::string to_string(const Ints& values) {
  std::string out = "[";
  for (const int64_t value : values) out += (out.size() > 1 ? "," : "") + std::to_string(value);
  return out + "]";
}

void rethrow_at(std::string_view place, Phase phase) {
  const auto placed = [&](const char* reason) {
    return place.empty() ? std::string(reason) : text("{}: {}", place, reason);
  };
  try {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const InputError& error) {
    if (phase == Phase::load) throw ModelError(placed(error.what()));
    throw InputError(placed(error.what()));
  } catch (const ModelError& error) {
    throw ModelError(placed(error.what()));
  } catch (const UnsupportedError& error) {
    throw UnsupportedError(placed(error.what()));
  } catch (const MemoryError& error) {
    throw MemoryError(placed(error.what()));
  } catch (const Error& error) {
    throw Error(placed(error.what()));
  } catch (const std::bad_alloc&) {
    throw MemoryError(placed("out of memory"));
  } catch (const std::length_error&) {
    throw MemoryError(placed("out of memory"));
  }
}

}  // namespace sampan
