// The numbers of the fields in a `.sampan` file's messages.
#pragma once

#include <cstdint>

// NOLINTBEGIN(performance-enum-size): protozero takes them as uint32_t.
namespace sampan::formats::native::field {

namespace settings {
enum : uint32_t { file = 1 };
}
namespace file {
enum : uint32_t { name = 1, contents };
}
namespace model {
enum : uint32_t { op = 1, tensor, input, output, block, sparse };
}
/// For a tensor, a port, a parameter and a constant, each of which has only some.
namespace value {
enum : uint32_t { name = 1, dtype, shape, offset, lod_levels, loose_axes, tensor };
}
namespace block {
enum : uint32_t { parameter = 1, constant, node, results };
}
namespace node {
enum : uint32_t { op = 1, inputs, attribute, block, output, origin };
}
namespace attribute {
enum : uint32_t { name = 1, ints, number, text };
}

}  // namespace sampan::formats::native::field
// NOLINTEND(performance-enum-size)
