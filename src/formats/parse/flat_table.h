// Reading FlatBuffers that lie at any alignment, as those inside a `.nb` file do. The FlatBuffers library
// needs aligned buffers, which would mean a copy of every weight.
#pragma once

#include "core/function_ref.h"
#include "formats/source.h"

namespace sampan::formats {

/// A table whose every offset is checked against its buffer. An absent table has only default fields.
class FlatTable {
 public:
  /// Parts of a buffer can be shared, so a small one could describe a huge tree: each byte that is read
  /// is taken from `allowance`.
  static FlatTable root(Bytes buffer, uint64_t& allowance) {
    FlatTable table(buffer, allowance);
    return table.table_at(table.follow(0));
  }

  template <class T>
  T scalar(int slot) const {
    const size_t place = field(slot);
    return place ? load<T>(place) : T{};
  }

  FlatTable table(int slot) const {
    const size_t place = field(slot);
    return place ? table_at(follow(place)) : FlatTable(buffer_, *allowance_);
  }

  /// The bytes of a string or a vector.
  Bytes elements(int slot, size_t element_size = 1) const {
    const size_t place = field(slot);
    return place ? vector_at(follow(place), element_size) : Bytes();
  }

  std::string_view string(int slot) const { return as_text(elements(slot)); }

  template <class T>
  void for_each_number(int slot, FunctionRef<void(T)> visit) const {
    for (Cursor cursor(elements(slot, sizeof(T))); !cursor.rest().empty();) visit(cursor.read<T>());
  }

  void for_each_table(int slot, FunctionRef<void(const FlatTable&)> visit) const {
    for_each_offset(slot, [&](size_t target) { visit(table_at(target)); });
  }

  void for_each_string(int slot, FunctionRef<void(std::string_view)> visit) const {
    for_each_offset(slot, [&](size_t target) { visit(as_text(vector_at(target, 1))); });
  }

 private:
  FlatTable(Bytes buffer, uint64_t& allowance) : buffer_(buffer), allowance_(&allowance) {}

  Bytes bytes_at(uint64_t place, uint64_t count) const {
    require<ModelError>(place <= buffer_.size() && count <= buffer_.size() - place && count <= *allowance_,
                        "the file is damaged: an offset points outside its table");
    *allowance_ -= count;
    return buffer_.subspan(place, count);
  }

  template <class T>
  T load(uint64_t place) const {
    return Cursor(bytes_at(place, sizeof(T))).read<T>();
  }

  size_t follow(size_t place) const { return place + load<uint32_t>(place); }

  Bytes vector_at(size_t place, size_t element_size) const {
    return bytes_at(place + 4, uint64_t{load<uint32_t>(place)} * element_size);
  }

  FlatTable table_at(size_t place) const {
    FlatTable table(buffer_, *allowance_);
    table.start_ = place;
    table.vtable_ = place - static_cast<size_t>(int64_t{load<int32_t>(place)});
    table.vtable_size_ = load<uint16_t>(table.vtable_);
    return table;
  }

  /// Where a field is, or 0.
  size_t field(int slot) const {
    const size_t entry = 4 + 2 * static_cast<size_t>(slot);
    const size_t offset = entry + 2 <= vtable_size_ ? load<uint16_t>(vtable_ + entry) : 0;
    return offset ? start_ + offset : 0;
  }

  void for_each_offset(int slot, FunctionRef<void(size_t)> visit) const {
    const Bytes offsets = elements(slot, 4);
    for (size_t i = 0; i < offsets.size(); i += 4) {
      visit(follow(static_cast<size_t>(offsets.data() - buffer_.data()) + i));
    }
  }

  Bytes buffer_;
  uint64_t* allowance_;
  size_t start_ = 0, vtable_ = 0, vtable_size_ = 0;
};

}  // namespace sampan::formats
