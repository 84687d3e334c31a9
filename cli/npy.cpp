#include "cli/npy.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "cli/feed.h"
#include "cli/output.h"
#include "core/files.h"

namespace sampan::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t longest_header = 1 << 16;

constexpr std::pair<std::string_view, DType> codes[] = {
    {"b1", DType::boolean}, {"i1", DType::i8},  {"u1", DType::u8},   {"i2", DType::i16}, {"i4", DType::i32},
    {"i8", DType::i64},     {"f2", DType::f16}, {"u2", DType::bf16}, {"f4", DType::f32}, {"f8", DType::f64}};

/// The next `count` bytes. They are taken piece by piece, so that a header cannot claim memory that the
/// file does not back.
std::string take(std::FILE* file, size_t count, std::string_view what) {
  constexpr size_t piece = size_t{1} << 24;
  std::string bytes;
  while (bytes.size() < count) {
    const size_t had = bytes.size(), wanted = std::min(piece, count - had);
    bytes.resize(had + wanted);
    const size_t got = std::fread(bytes.data() + had, 1, wanted, file);
    if (std::ferror(file) != 0) fail("{}", std::generic_category().message(errno));
    require(got == wanted, "the file is cut short: it has {} of the {} bytes of {}", had + got, count, what);
  }
  return bytes;
}

std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(const std::filesystem::path& path) {
  std::FILE* const file = open_file(path, "rb");
  if (file == nullptr) fail("{}", std::generic_category().message(errno));
  return {file, std::fclose};
}

size_t little_endian(std::string_view bytes) {
  size_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i) number |= size_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return number;
}

std::string read_header(std::FILE* file) {
  const std::string start = take(file, magic.size() + 2, "a .npy file's signature");
  require(!start.starts_with("PK"), "this is a .npz archive; save each array with numpy.save");
  require(start.starts_with(magic), "this is not a .npy file");
  const int version = static_cast<uint8_t>(start[magic.size()]);
  require<UnsupportedError>(version >= 1 && version <= 3, "version {} of .npy is not supported", version);
  const size_t length = little_endian(take(file, version == 1 ? 2 : 4, "the header's length"));
  require(length <= longest_header, "the header has {} bytes, and the limit is {}", length, longest_header);
  std::string header = take(file, length, "the header");
  std::erase(header, ' ');
  std::replace(header.begin(), header.end(), '"', '\'');
  return header;
}

/// In a header such as {'descr':'<f4','shape':(1,3)}, what lies between `opening` and `closing`.
std::string_view between(std::string_view header, std::string_view opening, char closing) {
  const size_t start = header.find(opening);
  const size_t end = start == header.npos ? start : header.find(closing, start + opening.size());
  require(end != header.npos, "the header does not describe a plain array of numbers");
  return header.substr(start + opening.size(), end - start - opening.size());
}

Tensor read_array(std::FILE* file) {
  const std::string header = read_header(file);
  const std::string_view descr = between(header, "'descr':'", '\'');
  const auto* code = std::find_if(std::begin(codes), std::end(codes), [&](const auto& entry) {
    return descr.size() == 3 && descr.ends_with(entry.first);
  });
  require(code != std::end(codes), "its elements are of type \"{}\", which no model takes", descr);
  const DType dtype = code->second;
  const Shape shape = parse_shape(between(header, "'shape':(", ')'));

  const size_t size = size_of(dtype);
  const auto bytes = std::make_shared<std::string>(take(file, shape.count() * size, describe(dtype, shape)));
  if (descr[0] == '>') {
    for (size_t i = 0; i < bytes->size(); i += size)
      std::reverse(bytes->data() + i, bytes->data() + i + size);
  }
  if (dtype == DType::boolean) {
    for (char& byte : *bytes) byte = static_cast<char>(byte != 0);
  }
  Tensor tensor = Tensor::borrow(dtype, shape, bytes->data(), bytes);
  if (header.find("'fortran_order':True") == header.npos || tensor.count() == 0) return tensor;
  Shape strides;
  for (int axis = 0; axis < shape.rank(); ++axis) strides.push_back(shape.count(0, axis));
  return tensor.strided(shape, strides).clone();
}

}  // namespace

Tensor read_npy(const std::filesystem::path& path) try {
  return read_array(opened(path).get());
} catch (...) {
  rethrow_at(path.string(), Phase::run);
}

std::vector<Input> read_npz(const std::filesystem::path& path) try {
  const auto file = opened(path);
  std::vector<Input> arrays;
  // In a ZIP file, each member's bytes follow a header of 30 bytes, its name and some extra fields.
  while (take(file.get(), 4, "a member's signature") == "PK\3\4") {
    const std::string header = take(file.get(), 26, "a member's header");
    const auto field = [&](size_t at) { return little_endian(header.substr(at, 2)); };
    const size_t flags = field(2), compression = field(4), name_bytes = field(22), extra_bytes = field(24);
    constexpr size_t encrypted = 1, streamed = 8;
    require<UnsupportedError>(
        compression == 0 && (flags & (encrypted | streamed)) == 0,
        "it is compressed, or was written to a stream: save it with numpy.savez, or use "
        "the sampan command of the Python package");
    const std::string name = take(file.get(), name_bytes, "a member's name");
    require(name.ends_with(".npy"), "its member \"{}\" is not an array", name);
    take(file.get(), extra_bytes, "a member's extra fields");
    arrays.push_back({name.substr(0, name.size() - 4), read_array(file.get())});
  }
  require(!arrays.empty(), "this is not a .npz file, or an empty one");
  return arrays;
} catch (...) {
  rethrow_at(path.string(), Phase::run);
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  const auto* code = std::find_if(std::begin(codes), std::end(codes),
                                  [&](const auto& entry) { return entry.second == tensor.dtype(); });
  std::string sizes;
  for (const int64_t size : tensor.shape()) sizes += text("{},", size);
  std::string header =
      text("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}", code->first, sizes);
  // The elements start at a multiple of 64 bytes, after the signature, the version, the length and a newline.
  header.append(63 - (magic.size() + 4 + header.size()) % 64, ' ') += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(header.size() & 0xff),
                                     static_cast<char>(header.size() >> 8)};
  const Tensor dense = tensor.dense();
  write_atomically(
      path, {magic, {version_and_length, 4}, header, {static_cast<const char*>(dense.raw()), dense.bytes()}});
}

}  // namespace sampan::cli
