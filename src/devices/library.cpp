#include "devices/library.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "core/error.h"

namespace sampan::devices {
namespace {

using Path = std::filesystem::path;
using Entry = decltype(&sampan_dev_entry);

constexpr std::string_view prefix = "libsampan_";

#ifdef _WIN32

constexpr const char* suffix = ".dll";
constexpr char list_separator = ';';

Path variable(const char* name) {
  const wchar_t* value = _wgetenv(Path(name).c_str());
  return value ? value : L"";
}

Path user_folder() { return variable("LOCALAPPDATA"); }

/// The program or library that this code is in.
Path own_file() {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     reinterpret_cast<LPCWSTR>(&own_file), &module);
  std::wstring name(32768, 0);
  name.resize(GetModuleFileNameW(module, name.data(), static_cast<DWORD>(name.size())));
  return name;
}

void* open_library(const Path& path, std::string& why) {
  HMODULE module =
      LoadLibraryExW(path.c_str(), nullptr, path.is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
  if (!module) why = std::system_category().message(static_cast<int>(GetLastError()));
  return module;
}

Entry entry_of(void* library) {
  const FARPROC address = GetProcAddress(static_cast<HMODULE>(library), "sampan_dev_entry");
  return reinterpret_cast<Entry>(reinterpret_cast<void*>(address));
}

#else

constexpr const char* suffix = ".so";
constexpr char list_separator = ':';

Path variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

Path user_folder() {
  const Path data = variable("XDG_DATA_HOME"), home = variable("HOME");
  return data.is_absolute() ? data : home.is_absolute() ? home / ".local/share" : Path();
}

/// The program or library that this code is in. A program's own name may be a bare one, found through PATH.
Path own_file() {
  Dl_info info{};
  const Path name = dladdr(reinterpret_cast<void*>(&own_file), &info) && info.dli_fname ? info.dli_fname : "";
  std::error_code unknown;
  return std::filesystem::canonical(name.has_parent_path() ? name : "/proc/self/exe", unknown);
}

void* open_library(const Path& path, std::string& why) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) why = dlerror();
  return library;
}

Entry entry_of(void* library) { return reinterpret_cast<Entry>(dlsym(library, "sampan_dev_entry")); }

#endif

std::vector<Path> folders() {
  std::vector<Path> all;
  const std::string list = variable("SAMPAN_DEVICE_PATH").string();
  for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(list_separator, start), list.size());
    if (end > start) all.emplace_back(list.substr(start, end - start));
  }
  if (const Path own = own_file().parent_path(); !own.empty()) {
    all.push_back(own / "sampan-devices");
    if (own.filename() == "bin") {
      for (const char* lib : {"lib", "lib64"}) all.push_back(own.parent_path() / lib / "sampan-devices");
    }
  }
  if (const Path user = user_folder(); !user.empty()) all.push_back(user / "sampan-devices");
  return all;
}

bool is_name(const std::string& word) {
  return !word.empty() && word.size() <= 64 &&
         std::ranges::all_of(word, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; });
}

void* open_file(const std::string& device, const Path& path) {
  std::string why;
  std::error_code unknown;
  void* library = open_library(std::filesystem::absolute(path, unknown), why);
  require<UnsupportedError>(library, "the device \"{}\" is not available: {} does not load: {}", device,
                            path.string(), why);
  return library;
}

std::string advice_for(const std::string& missing) {
  if (missing == "onednn" || missing == "openvino")
    return text("`scripts/device {}` in Sampan's source installs it", missing);
  if (missing == "opencl") return "it is built with Sampan unless SAMPAN_OPENCL is off";
  return "Sampan's own devices are cpu, opencl (for GPUs), onednn and openvino";
}

void* open_named(const std::string& name) {
  const std::string file = text("{}{}{}", prefix, name, suffix);
  std::string looked, why;
  for (const Path& folder : folders()) {
    std::error_code unknown;
    if (std::filesystem::exists(folder / file, unknown)) return open_file(name, folder / file);
    looked += folder.string() + ", ";
  }
  void* library = open_library(file, why);
  // The system may have the plug-in, but not a library that it needs. Only the loader's words tell.
  require<UnsupportedError>(
      library, "the device \"{}\" is not available: there is no {} in {}and the system loads none ({}); {}",
      name, file, looked, why, advice_for(name));
  return library;
}

}  // namespace

std::string plugin_name(const std::string& name_or_path) {
  if (is_name(name_or_path)) return name_or_path;
  std::string stem = Path(name_or_path).filename().string();
  stem.resize(std::min(stem.find('.'), stem.size()));
  return stem.starts_with(prefix) ? stem.substr(prefix.size()) : stem;
}

const sampan_dev_plugin& load_plugin(const std::string& name_or_path) {
  const std::string name = plugin_name(name_or_path);
  require(is_name(name_or_path) ||
              (Path(name_or_path).has_parent_path() && name_or_path.find('\0') == std::string::npos),
          "\"{}\" is neither a device's name nor a path with a folder", name_or_path);
  const Entry entry =
      entry_of(is_name(name_or_path) ? open_named(name) : open_file(name, Path(name_or_path)));
  const sampan_dev_plugin* plugin = entry ? entry() : nullptr;
  require<UnsupportedError>(plugin, "the device \"{}\" is not a plug-in: its library has no sampan_dev_entry",
                            name);
  require<UnsupportedError>(
      plugin->abi_major == SAMPAN_DEV_ABI_MAJOR,
      "the device \"{}\" was built for version {} of the plug-in ABI, but this Sampan has version {}", name,
      plugin->abi_major, SAMPAN_DEV_ABI_MAJOR);
  require<UnsupportedError>(plugin->version && plugin->open && plugin->close && plugin->identity &&
                                plugin->supports && plugin->compile && plugin->run && plugin->release,
                            "the device \"{}\" leaves a member of sampan_dev_plugin null", name);
  return *plugin;
}

}  // namespace sampan::devices
