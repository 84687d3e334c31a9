#pragma once

#include <cstdint>
#include <vector>

namespace sampan {

/// Lays out tensors in one block of memory as they come and go. It takes the lowest gap that fits, so that
/// the same few cache lines are used again and again.
class ArenaLayout {
 public:
  /// Returns an aligned offset.
  int64_t take(int64_t bytes);
  void give_back(int64_t offset);
  int64_t bytes() const { return bytes_; }

 private:
  struct Span {
    int64_t begin, end;
  };

  std::vector<Span> taken_;  // In order.
  int64_t bytes_ = 0;
};

}  // namespace sampan
