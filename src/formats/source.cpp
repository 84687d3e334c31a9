#include "formats/source.h"

#include <algorithm>

#include "core/mapping.h"

namespace sampan::formats {

Source::Source(const std::filesystem::path& path) {
  FileContents file = map_file(path);
  bytes_ = file.bytes;
  owner_ = std::move(file.owner);
  mapped_ = file.mapped;
  refuse_lfs_pointer();
}

void Source::refuse_lfs_pointer() const {
  require<ModelError>(!as_text(bytes_).starts_with("version https://git-lfs"),
                      "this is a Git LFS pointer, not the file itself: fetch it with `git lfs pull`");
}

Tensor Source::tensor(DType dtype, const Shape& shape, Bytes elements) const {
  if (elements.empty()) return Tensor(dtype, shape);
  if (dtype == DType::boolean) {  // A byte other than 0 or 1 is no valid bool.
    Tensor flags(dtype, shape);
    std::ranges::transform(elements, flags.data<bool>(), [](std::byte b) { return b != std::byte{0}; });
    return flags;
  }
  if (!mapped_) return Tensor::borrow(dtype, shape, elements.data(), owner_);
  const auto release = [mapping = owner_, elements](const void*) { release_pages(elements); };
  return Tensor::borrow(dtype, shape, elements.data(), std::shared_ptr<const void>(elements.data(), release));
}

}  // namespace sampan::formats
