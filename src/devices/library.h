// Finding and loading plug-ins. All that depends on the system's loader is here.
#pragma once

#include <sampan/device.h>

#include <string>

namespace sampan::devices {

/// The table of the plug-in that a name or a library's path stands for. The library stays loaded for good,
/// since drivers leave threads and exit handlers behind.
const sampan_dev_plugin& load_plugin(const std::string& name_or_path);

/// The device's name: "npu" for "npu", "lib/libsampan_npu.so" and "lib/libsampan_npu.so.2".
std::string plugin_name(const std::string& name_or_path);

}  // namespace sampan::devices
