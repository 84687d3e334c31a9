// Parameter files: records of a header and elements, with no names.
#include <algorithm>

#include "core/utf8.h"
#include "formats/archive.h"
#include "formats/parse/parse.h"

namespace sampan::formats {
namespace {

Tensor take_record(const Source& file, Cursor& cursor, const Variable& variable) try {
  require<UnsupportedError>(variable.kind == Variable::tensor, "it is not a dense tensor");
  const auto require_version = [&] {
    require<ModelError>(cursor.read<uint32_t>() == 0,
                        "no tensor starts here: this is not the model's weights file");
  };
  require_version();
  const auto levels = cursor.read<uint64_t>();
  require<ModelError>(levels <= max_lod_levels, "its header is damaged");
  for (uint64_t level = 0; level < levels; ++level) cursor.take(cursor.read<uint64_t>());
  require_version();
  const TensorDesc desc = parse_tensor_desc(as_text(cursor.take(cursor.read<uint32_t>())));
  return take_weight(file, cursor, desc, variable);
} catch (...) {
  rethrow_at(text("weight \"{}\"", shown(variable.name)), Phase::load);
}

void require_end(const Cursor& cursor) {
  require<ModelError>(cursor.rest().empty(),
                      "{} bytes are left after the last weight: the file does not match the graph",
                      cursor.rest().size());
}

}  // namespace

bool stays_inside_folder(std::string_view name) {
  const std::filesystem::path path(name);
  return !name.empty() && name.find('\0') == std::string_view::npos && !path.has_root_path() &&
         std::none_of(path.begin(), path.end(), [](const auto& part) { return part == ".."; });
}

Tensor take_weight(const Source& file, Cursor& cursor, const TensorDesc& desc, const Variable& variable) {
  const std::optional<DType> dtype = dtype_of_code(desc.code);
  require<UnsupportedError>(dtype.has_value(), "its element type, code {}, is not supported", desc.code);
  require<UnsupportedError>(desc.sizes.size() <= Shape::max_rank, "it has {} axes, and the limit is {}",
                            desc.sizes.size(), Shape::max_rank);
  require<ModelError>(std::ranges::all_of(desc.sizes, [](int64_t size) { return size >= 0; }),
                      "it has the sizes {}", desc.sizes);
  const Shape shape(desc.sizes);
  // Quantizers change a weight's dtype, and the rank of a scale, without telling the graph.
  require<ModelError>(!variable.dtype || may_equal(variable.shape.count(), shape.count()),
                      "the graph declares {}, but the file holds {}: they do not match", variable.shape,
                      shape);
  return file.tensor(*dtype, shape, cursor.take(static_cast<uint64_t>(shape.count()) * size_of(*dtype)));
}

void load_combined_weights(Program& program, const Source& file) {
  std::vector<Variable*> stored;
  for (Variable& variable : program.variables) {
    if (variable.stored) stored.push_back(&variable);
  }
  std::ranges::sort(stored, {}, &Variable::name);
  Cursor cursor(file.bytes());
  for (Variable* variable : stored) variable->weight = take_record(file, cursor, *variable);
  require_end(cursor);
}

void load_separate_weights(Program& program, const Files& files, const std::filesystem::path& folder) {
  for (Variable& variable : program.variables) {
    if (!variable.stored) continue;
    require<ModelError>(stays_inside_folder(variable.name),
                        "{}: the name of the weight \"{}\" leaves the model's folder",
                        escaped(folder.string()), shown(variable.name));
    const std::filesystem::path path = folder / variable.name;
    try {
      const Source file = files.open(path);
      Cursor cursor(file.bytes());
      variable.weight = take_record(file, cursor, variable);
      require_end(cursor);
    } catch (...) {
      rethrow_at(escaped(path.string()), Phase::load);
    }
  }
}

}  // namespace sampan::formats
