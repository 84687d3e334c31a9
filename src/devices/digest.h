#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sampan::devices {

/// 128 bits that tell byte strings apart, at about the speed of memory. It is no defence against forgery.
class Digest {
 public:
  static constexpr size_t digits = 32;

  /// The length counts too, so "ab", "c" differs from "a", "bc".
  Digest& add(std::string_view bytes);
  template <class T>
  Digest& add_all(const T* items, size_t count) {
    return add({reinterpret_cast<const char*>(items), count * sizeof(T)});
  }
  Digest& add_number(int64_t number) { return add_all(&number, 1); }

  std::string hex() const;

 private:
  uint64_t high_ = 0, low_ = 0;
};

}  // namespace sampan::devices
