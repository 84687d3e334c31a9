// The parsers of the graph formats and of weights. Each checks every length and index against its bytes.
#pragma once

#include "formats/parse/program.h"
#include "formats/source.h"

namespace sampan::formats {

class Files;

/// Any of the three formats below, told apart by their first bytes.
Program parse(const Source& file);
/// ProgramDesc, the protobuf of Paddle 1 and 2.
Program parse_program_desc(Bytes bytes);
/// The JSON of Paddle 3.
Program parse_pir(Bytes bytes);
/// Paddle Lite's `.nb`, with the weights that it holds.
Program parse_lite(const Source& file);

/// A protobuf TensorDesc.
struct TensorDesc {
  int64_t code = -1;
  Ints sizes;
};
TensorDesc parse_tensor_desc(std::string_view message);

/// A tensor of `desc` at the cursor, which reads from `file`. Throws unless its size is the one declared.
Tensor take_weight(const Source& file, Cursor& cursor, const TensorDesc& desc, const Variable& variable);
/// Gives each stored variable its weight from one file of records.
void load_combined_weights(Program& program, const Source& file);
/// Whether a variable's name, taken as a path, lies under the folder that it starts from.
bool stays_inside_folder(std::string_view name);
/// Loads the weights from one file for each variable. Errors name the file.
void load_separate_weights(Program& program, const Files& files, const std::filesystem::path& folder);

}  // namespace sampan::formats
