// Keeping threads on the big or the little cores of a CPU that has both.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sampan {

/// Those of the `allowed` cores that are of a `kind`, "big" or "little", by the sysfs under `root`. Little
/// cores are the slowest, and all others are big. Where cores are alike or the system does not say, each is
/// of both kinds. Throws InputError if none is left.
std::vector<int> cores_of_kind(std::string_view kind, const std::vector<int>& allowed,
                               const std::string& root);

/// The cores for `Options::cores`, among those that this thread may use. Empty if that is no restriction.
std::vector<int> chosen_cores(std::string_view kind);

/// While this lives, the calling thread stays on `cores`, unless that is empty. Threads that it starts in the
/// meantime, such as a pool's workers, stay there for good.
class OnCores {
 public:
  explicit OnCores(const std::vector<int>& cores);
  OnCores(const OnCores&) = delete;
  OnCores& operator=(const OnCores&) = delete;
  ~OnCores();

 private:
  std::vector<int> former_;
};

}  // namespace sampan
