// POSIX and GNU tar: each member is a header block and its contents, padded to whole blocks.
#include "formats/archive.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <utility>

#include "core/utf8.h"

namespace sampan::formats {
namespace {

namespace fs = std::filesystem;
using Members = std::map<fs::path, Source>;

constexpr size_t block = 512;
constexpr size_t most_members = size_t{1} << 16;
constexpr size_t longest_name = 1024;

std::string_view until_nul(std::string_view field) { return field.substr(0, field.find('\0')); }

std::optional<uint64_t> leading_number(std::string_view field, int base) {
  field.remove_prefix(std::min(field.find_first_not_of(' '), field.size()));
  uint64_t value = 0;
  const bool is_number =
      std::from_chars(field.data(), field.data() + field.size(), value, base).ec == std::errc();
  return is_number ? std::optional(value) : std::nullopt;
}

struct Header {
  std::string_view bytes;

  char kind() const { return bytes[156]; }
  std::optional<uint64_t> size() const { return leading_number(bytes.substr(124, 12), 8); }
  std::string link() const { return std::string(until_nul(bytes.substr(157, 100))); }
  std::string name() const {
    const bool has_prefix = bytes[262] == '\0' && bytes[345] != '\0';  // GNU keeps other things there.
    return (has_prefix ? std::string(until_nul(bytes.substr(345, 155))) + '/' : "") +
           std::string(until_nul(bytes.substr(0, 100)));
  }
  bool is_valid() const {
    uint64_t sum = 0;
    for (size_t i = 0; i < block; ++i) sum += i >= 148 && i < 156 ? ' ' : static_cast<uint8_t>(bytes[i]);
    return bytes.substr(257, 5) == "ustar" && leading_number(bytes.substr(148, 8), 8) == sum;
  }
};

/// The value for `key` among records of the form "LENGTH key=value\n", or nothing.
std::string extended(std::string_view records, std::string_view key) {
  while (!records.empty()) {
    const uint64_t length = leading_number(records, 10).value_or(0);
    require<ModelError>(length > 1 && length <= records.size(), "the archive is damaged");
    std::string_view record = records.substr(0, length - 1);
    record.remove_prefix(record.find(' ') + 1);
    if (record.starts_with(key)) return std::string(record.substr(key.size()));
    records.remove_prefix(length);
  }
  return {};
}

/// One spelling for each path, with no "." and no separator at its end.
fs::path normal(const fs::path& path) { return (path / "").lexically_normal().parent_path(); }

bool is_debris(const fs::path& path) { return path.filename().string().starts_with("._"); }

Members index(const fs::path& root, const Source& archive) {
  const auto place = [&](const std::string& name) {
    require<ModelError>(name.size() <= longest_name, "a name in the archive is over {} bytes", longest_name);
    return normal(root / (fs::path("/") / name).lexically_normal().relative_path());
  };
  Members members;
  std::string long_name, long_link;  // A member may have these from the ones before it.
  for (Cursor cursor(archive.bytes()); !cursor.rest().empty();) {
    const Header header{as_text(cursor.take(block))};
    if (header.bytes.find_first_not_of('\0') == std::string_view::npos) break;
    const std::optional<uint64_t> size = header.size();
    require<ModelError>(header.is_valid() && size, "the archive is damaged, or has a file of 8 GiB or more");
    const Bytes contents = cursor.take(size.value_or(0));
    cursor.take((block - contents.size() % block) % block);
    const char kind = header.kind();
    if (kind == 'L' || kind == 'K') {
      (kind == 'L' ? long_name : long_link) = until_nul(as_text(contents));
    } else if (kind == 'x') {
      long_name = extended(as_text(contents), "path=");
      long_link = extended(as_text(contents), "linkpath=");
    } else {
      const fs::path path = place(long_name.empty() ? header.name() : std::exchange(long_name, {}));
      const auto linked =
          members.find(place(long_link.empty() ? header.link() : std::exchange(long_link, {})));
      if (is_debris(path)) continue;
      if (kind == '0' || kind == '\0') members.insert_or_assign(path, archive.part(contents));
      if (kind == '1' && linked != members.end()) members.insert_or_assign(path, linked->second);
      require<ModelError>(members.size() <= most_members, "the archive has over {} files", most_members);
    }
  }
  require<ModelError>(!members.empty(), "the archive holds no files");
  return members;
}

fs::path folder_of_model(const Members& members) {
  std::set<fs::path> folders;
  for (const auto& [path, contents] : members) {
    for (const char* ending : {".pdmodel", ".pdiparams", ".nb", ".sampan", "__model__", "model"}) {
      if (path.extension() == ending || path.filename() == ending) folders.insert(path.parent_path());
    }
  }
  if (folders.size() > 1) {
    fail<ModelError>("the archive holds several models: name one, such as {} or {}",
                     escaped(folders.begin()->string()), escaped(folders.rbegin()->string()));
  }
  return folders.empty() ? members.begin()->first.parent_path() : *folders.begin();
}

}  // namespace

bool is_archive(Bytes bytes) {
  return bytes.size() >= block && Header{as_text(bytes.first(block))}.is_valid();
}

Files::Files(const fs::path& name, const Source& archive) {
  try {
    members_ = index(name, archive);
    start_ = folder_of_model(members_);
  } catch (...) {
    rethrow_at(name.string(), Phase::load);
  }
}

Files::Files(const fs::path& path) : start_(path) {
  std::error_code ignored;
  fs::path nearest = path;
  while (nearest.has_relative_path() && !fs::exists(nearest, ignored)) nearest = nearest.parent_path();
  if (!fs::is_regular_file(nearest, ignored)) return;
  try {
    const Source file(nearest);
    if (!is_archive(file.bytes())) return;
    members_ = index(nearest, file);
    start_ = normal(path) == normal(nearest) ? folder_of_model(members_) : normal(path);
  } catch (...) {
    rethrow_at(escaped(nearest.string()), Phase::load);
  }
}

fs::path Files::beside(const fs::path& name) const {
  return (is_folder(start_) ? start_ : start_.parent_path()) / name;
}

bool Files::is_file(const fs::path& path) const {
  if (!members_.empty()) return members_.contains(normal(path));
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored)) && !fs::is_directory(path, ignored);
}

bool Files::is_folder(const fs::path& path) const {
  std::error_code ignored;
  return members_.empty() ? fs::is_directory(path, ignored) : !list(path).empty();
}

std::vector<fs::path> Files::list(const fs::path& folder) const {
  std::vector<fs::path> files;
  if (members_.empty()) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
      if (!is_debris(entry->path()) && is_file(entry->path())) files.push_back(entry->path());
    }
    require<ModelError>(!error, "{}", error.message());
    std::ranges::sort(files);
  }
  const fs::path parent = normal(folder);
  for (const auto& [path, contents] : members_) {
    if (path.parent_path() == parent) files.push_back(path);
  }
  return files;
}

Source Files::open(const fs::path& path) const {
  if (members_.empty()) return Source(path);
  const auto found = members_.find(normal(path));
  require<ModelError>(found != members_.end(), "the archive has no such file");
  found->second.refuse_lfs_pointer();
  return found->second;
}

}  // namespace sampan::formats
