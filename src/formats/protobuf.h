// Reading the wire format of Protocol Buffers. What is malformed throws a protozero::exception.
#pragma once

#include <protozero/exception.hpp>

// The reader's assertions are about the wire types in a file, so they must be errors in every build.
#define protozero_assert(condition) \
  ((condition) ? void() : throw protozero::unknown_pbf_wire_type_exception())

#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace sampan::formats {

using Message = protozero::pbf_reader;

inline Message open(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

inline std::string_view get_string(Message& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

}  // namespace sampan::formats
