// A model's files, which may lie in the tar archive that it was published in.
#pragma once

#include <map>

#include "formats/source.h"

namespace sampan::formats {

/// Whether the bytes begin with the header of a tar archive.
bool is_archive(Bytes bytes);

/// Looks up files by path. An archive counts as a folder, as in "det.tar/det/inference.yml". Nothing is
/// unpacked: a member is a part of the archive's own bytes.
class Files {
 public:
  /// The files in reach of `path`: those of the archive that it names or leads into, or else the disk's.
  /// Errors begin with the archive's path.
  explicit Files(const std::filesystem::path& path);
  /// The members of an archive in memory, which `name` stands for.
  Files(const std::filesystem::path& name, const Source& archive);

  /// The path as it was given or, for a whole archive, that of the folder in it which holds the model.
  const std::filesystem::path& start() const { return start_; }
  /// Where the file `name` would be that goes with the model at `start()`.
  std::filesystem::path beside(const std::filesystem::path& name) const;

  /// A broken link counts, so that opening it can say what is wrong.
  bool is_file(const std::filesystem::path& path) const;
  bool is_folder(const std::filesystem::path& path) const;
  /// The files in a folder, sorted, without the "._" twins that macOS adds to archives.
  std::vector<std::filesystem::path> list(const std::filesystem::path& folder) const;
  Source open(const std::filesystem::path& path) const;

 private:
  std::filesystem::path start_;
  /// Empty unless the files are an archive's.
  std::map<std::filesystem::path, Source> members_;
};

}  // namespace sampan::formats
