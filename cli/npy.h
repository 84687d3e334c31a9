// NumPy's .npy files.
#pragma once

#include <sampan/model.h>

#include <filesystem>

namespace sampan::cli {

/// Reads versions 1 to 3, in either byte order, row-major or column-major. As in Paddle, uint16 stands for
/// bfloat16.
Tensor read_npy(const std::filesystem::path& path);
/// The arrays in an archive from numpy.savez, by name. A compressed one is refused.
std::vector<Input> read_npz(const std::filesystem::path& path);
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace sampan::cli
