// Saving and loading ops by their lines in op_table.cpp.
#include <algorithm>
#include <bit>

#include "formats/native/op_table.h"
#include "formats/words.h"

namespace sampan::formats::native {
namespace {

bool is_same(const Attribute& a, const Attribute& b) {
  if (a.name != b.name) return false;
  // The sign of a zero counts.
  const double *x = std::get_if<double>(&a.value), *y = std::get_if<double>(&b.value);
  return x && y ? std::bit_cast<uint64_t>(*x) == std::bit_cast<uint64_t>(*y) : a.value == b.value;
}

}  // namespace

Attributes StoredOp::defaults(Exchange::Direction direction) const {
  Attributes attributes;
  Exchange saving(direction, attributes);
  take(load({}), saving);
  return attributes;
}

Op StoredOp::load(Attributes attributes) const {
  Exchange loading(Exchange::load, attributes);
  Op op = make(loading);
  if (!attributes.empty()) refuse_newer(text("the attribute \"{}\" of {}", shown(attributes[0].name), name));
  return op;
}

SavedOp save(const Op& op) {
  Attributes attributes;
  Exchange saving(Exchange::save, attributes);
  for (const StoredOp& entry : stored_ops()) {
    if (!entry.take || !entry.take(op, saving)) continue;
    for (const Attribute& usual : entry.defaults())
      std::erase_if(attributes, [&](const Attribute& attribute) { return is_same(attribute, usual); });
    return {entry, std::move(attributes)};
  }
  fail<UnsupportedError>("the .sampan format has no place for the op {}", op.name());
}

std::vector<std::string> describe_stored_ops() {
  std::vector<std::string> lines;
  for (const StoredOp& entry : stored_ops()) {
    std::string line = text("{}({})", entry.name,
                            entry.inputs == StoredOp::any_number ? "..." : std::to_string(entry.inputs));
    for (const auto& [name, value] : entry.defaults(Exchange::list)) {
      const auto shown_value = [&]<class T>(const T& held) {
        return std::is_same_v<T, std::string> ? text("\"{}\"", held) : text("{}", held);
      };
      line += text(" {}={}", name, std::visit(shown_value, value));
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace sampan::formats::native
