// What all products with packed weights share. The weights are cut into panels of a few vectors of columns,
// and a kernel multiplies one panel by a run of pixels, which are the rows of the left-hand matrix.
#pragma once

#include <memory>
#include <vector>

#include "core/memory.h"
#include "kernels/kernels.h"

namespace sampan::kernels {

/// What one piece of work may count on in a core's first and second level of cache: half or less of the usual
/// 32 KB and 1 MB, since weights, maps and scratch space compete for them.
constexpr int64_t first_level_bytes = 16 << 10, second_level_bytes = 400'000;

/// The columns in the widest panel of any instruction set.
constexpr int max_panel_width = 64;
/// A longer sum is cut into blocks, so that a panel stays in the cache.
constexpr int max_block_terms = 1536;
/// 0, 1, 2...: the offsets of a row's terms. There are `max_block_terms`.
const int32_t* counting();

/// Hands out memory for packed weights in the order of asking. A model asks in the order that it runs, so
/// what follows a panel in memory is what will be needed next, and a kernel can fetch it ahead.
class Packer {
 public:
  Packer(const Kernels& kernels, std::shared_ptr<Memory> memory, bool may_cross)
      : kernels_(kernels), memory_(std::move(memory)), may_cross_(may_cross && kernels.crossed_product) {}

  const Kernels& kernels() const { return kernels_; }
  const std::shared_ptr<Memory>& memory() const { return memory_; }
  bool may_cross() const { return may_cross_; }

  /// A hint of how many floats will be taken in all.
  void expect(int64_t floats) { expected_ = floats; }
  /// Uninitialised and aligned.
  std::shared_ptr<float> take(int64_t floats);

 private:
  const Kernels& kernels_;
  std::shared_ptr<Memory> memory_;
  bool may_cross_;
  std::shared_ptr<std::byte> slab_;
  int64_t used_ = 0, capacity_ = 0, expected_ = 0;
};

/// A range of columns that one tile covers.
struct Panel {
  int64_t first = 0;
  int columns = 0, vectors = 0, group = 1;
};

/// Cuts `columns` into panels with no groups. Only the last can be short, and by less than a vector.
std::vector<Panel> whole_panels(int lanes, int max_vectors, int64_t columns);

/// Lays `terms` rows of a panel's columns, which are `step` apart, out as the product kernel reads them.
void arrange_panel(const Kernels& kernels, const Panel& panel, const float* rows, int64_t step, int64_t terms,
                   float* out);

/// The left-hand side of a product: pixels as in `Tiles`. Term k of a pixel is at `offsets[k]`, or at k if
/// that is null. Each `run` of terms lies side by side in memory.
struct Pixels {
  const float* data = nullptr;
  int64_t count = 0, step = 0;
  int64_t row_pixels = 0, row_step = 0;
  const int32_t* offsets = nullptr;
  int64_t run = 0;

  /// So many from `first` on. Where there are rows, that is whole rows or a part of one.
  Pixels part(int64_t first, int64_t wanted) const;
  /// How many from `first` on to take, in even parts of about `wanted`, without cutting across rows.
  int64_t next_count(int64_t first, int64_t wanted) const;
};

/// Weights of more bytes than this do not stay in the second-level cache beside their pixels.
constexpr int64_t large_weights = 192 << 10;
/// How many pixels to take through all the panels before the next ones. Few come in multiples of `unit`.
int64_t pixels_at_a_time(int64_t pixel_bytes, int64_t weight_bytes, int64_t unit);

/// Rows of maps that are beyond the cache and will be needed soon. Products fetch them while they compute.
class Upcoming {
 public:
  /// If many are waiting already, the oldest is dropped.
  void add(const void* data, int64_t bytes);
  /// Gives `lookahead` the next lines, at most `most` for each of `tiles`.
  void hand_to(Lookahead& lookahead, int64_t tiles, int64_t most);

 private:
  struct Range {
    uintptr_t address = 0;
    int64_t lines = 0;
  };
  static constexpr unsigned capacity = 8;

  Range ranges_[capacity];
  unsigned first_ = 0, end_ = 0;
};

/// One of `count` shares of some work.
struct Share {
  int index = 0, count = 1;

  /// Its part of so many items.
  int64_t begin(int64_t items) const { return items * index / count; }
  int64_t end(int64_t items) const { return items * (index + 1) / count; }
};

}  // namespace sampan::kernels
