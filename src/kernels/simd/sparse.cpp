// The sparse product that kernels.h describes under SparseTiles.
#include "kernels/simd/tile.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

SAMPAN_INLINE int64_t integer_at(const float* word) {
  int32_t value = 0;
  __builtin_memcpy(&value, word, sizeof value);
  return value;
}

template <int vectors, int block>
[[gnu::noinline]] void run_lists(const SparseTiles t) {
  constexpr int step = sparse_vectors(block) * lanes, size = vectors * block;
  // With few sums, every other term goes to a second set, or each would wait for the one before.
  constexpr int sets = size <= 4 ? 2 : 1;
  for (const float* list = t.lists; list != t.end;) {
    const int64_t column = integer_at(list);
    const float* const end = list + 2 + integer_at(list + 1) * (1 + block);
    float* const out = t.sums + column * step;
    Vec sums[sets * size] = {};
    SAMPAN_UNROLL
    for (int i = 0; i < size; ++i) {
      sums[i] =
          t.bias ? splat(t.bias[column + i / vectors]) : load(out + i / vectors * step + i % vectors * lanes);
    }
    const auto add_term = [&](Vec* to) SAMPAN_LAMBDA {
      const float* const row = t.rows + integer_at(list);
      const Vec first = splat(list[1]), second = splat(list[block]);
      SAMPAN_UNROLL
      for (int v = 0; v < vectors; ++v) {
        if constexpr (block == 1) {
          to[v] += load(row + v * lanes) * first;
        } else {
          const Vec x = load(row + v * lanes);
          accumulate(to[v], x, first);
          accumulate(to[vectors + v], x, second);
        }
      }
      list += 1 + block;
    };
    for (list += 2; end - list > 1 + block;) {
      add_term(sums);
      add_term(sums + (sets - 1) * size);
    }
    if (list != end) add_term(sums);
    SAMPAN_UNROLL
    for (int i = 0; i < size; ++i)
      store(out + i / vectors * step + i % vectors * lanes,
            sets == 1 ? sums[i] : sums[i] + sums[(sets - 1) * size + i]);
  }
}

template <int block>
void run_block(const SparseTiles& t) {
  with_height<sparse_vectors(block)>(
      t.vectors, [&](auto vectors) SAMPAN_LAMBDA { run_lists<decltype(vectors)::value, block>(t); });
}

}  // namespace

void sparse_product(const SparseTiles& t) { return t.block == 1 ? run_block<1>(t) : run_block<2>(t); }

}  // namespace sampan::kernels::SAMPAN_ISA
