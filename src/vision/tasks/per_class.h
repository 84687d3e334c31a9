// Settings that are one value for all classes, or a map from classes' ids to their own.
#pragma once

#include <optional>

#include "core/error.h"
#include "core/numbers.h"
#include "vision/yaml.h"

namespace sampan::vision {

template <class T>
struct PerClass {
  T usual{};
  std::vector<std::optional<T>> own{};

  T operator[](size_t id) const { return id < own.size() ? own[id].value_or(usual) : usual; }

  void set(size_t id, T value) {
    if (id >= own.size()) own.resize(id + 1);
    own[id] = value;
  }

  /// Takes in what `setting` has, by `read`. A map's key "default" stands for the other classes.
  void update(const Yaml& setting, T (*read)(const Yaml&)) {
    if (!setting.is_map() && !setting.is_null()) usual = read(setting);
    if (!setting.is_map()) return;
    constexpr size_t max_classes = 1 << 14;
    const std::vector<std::string_view> keys = setting.keys();
    require<ModelError>(keys.size() <= max_classes, "a setting lists more than {} classes", max_classes);
    for (const std::string_view key : keys) {
      if (key == "default") {
        usual = read(setting[key]);
        continue;
      }
      const size_t id = parse_number<size_t>(key).value_or(max_classes);
      require<ModelError>(id < max_classes, "\"{}\" is not a class's id from 0 to {}", key, max_classes - 1);
      set(id, read(setting[key]));
    }
  }
};

inline float read_threshold(const Yaml& value) { return static_cast<float>(value.number(0.5)); }

}  // namespace sampan::vision
