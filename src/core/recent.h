#pragma once

#include <algorithm>
#include <vector>

#include "core/guarded.h"

namespace sampan {

/// The few items that were used last, shared between threads. No item is destroyed under the lock, since
/// that may take long.
template <class T, size_t capacity>
class Recent {
 public:
  using Item = std::shared_ptr<const T>;

  /// The first item that suits, which then counts as the latest; or null.
  template <class F>
  Item find(const F& suits) const {
    const auto items = items_.lock();
    const auto found = std::ranges::find_if(*items, [&](const Item& item) { return suits(*item); });
    if (found == items->end()) return nullptr;
    std::rotate(items->begin(), found, found + 1);
    return items->front();
  }

  void add(Item item) const {
    Item oldest;
    const auto items = items_.lock();
    if (items->size() == capacity) {
      oldest = std::move(items->back());
      items->pop_back();
    }
    items->insert(items->begin(), std::move(item));
  }

  void clear() const {
    std::vector<Item> all;
    all.swap(*items_.lock());
  }

 private:
  /// The latest first.
  Guarded<std::vector<Item>> items_;
};

}  // namespace sampan
