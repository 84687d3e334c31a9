#include "compat/c/objects.h"

struct sampan_error {
  int32_t kind;
  const char* message;
  std::string kept{};
};

void sampan_result::add(const std::string& name, const sampan::Tensor& tensor) {
  const sampan::Tensor& kept = owners.emplace_back(tensor);
  tensors.push_back({strings.emplace_back(name).c_str(), static_cast<int32_t>(kept.dtype()), kept.rank(),
                     kept.shape().begin(), kept.raw(), kept.bytes()});
}

void sampan_result::add(const std::string& text, int class_id, float score, std::span<const float> corners) {
  answers.push_back({strings.emplace_back(text).c_str(), class_id, score});
  std::copy(corners.begin(), corners.end(), answers.back().corners);
}

namespace sampan::compat {
namespace {

/// For when not even an error can be made. It is never changed or freed.
sampan_error no_memory{SAMPAN_MEMORY_ERROR, "the system has no more memory to give"};

int32_t kind_of(const std::exception& error) {
  if (dynamic_cast<const ModelError*>(&error) != nullptr) return SAMPAN_MODEL_ERROR;
  if (dynamic_cast<const UnsupportedError*>(&error) != nullptr) return SAMPAN_UNSUPPORTED_ERROR;
  if (dynamic_cast<const InputError*>(&error) != nullptr) return SAMPAN_INPUT_ERROR;
  return dynamic_cast<const MemoryError*>(&error) != nullptr ? SAMPAN_MEMORY_ERROR : SAMPAN_OTHER_ERROR;
}

}  // namespace

sampan_error* error_of(FunctionRef<void()> work) noexcept try {
  try {
    work();
    return nullptr;
  } catch (const std::bad_alloc&) {
    return &no_memory;
  } catch (const std::exception& thrown) {
    auto* error = new sampan_error{kind_of(thrown), nullptr, thrown.what()};
    error->message = error->kept.c_str();
    return error;
  }
} catch (const std::bad_alloc&) {
  return &no_memory;
}

OptionList::OptionList(const char* const* list) {
  for (; list != nullptr && *list != nullptr; ++list) {
    const std::string option = *list;
    const size_t equals = option.find('=');
    require(equals != std::string::npos, "an option is written name=value, not \"{}\"", option);
    values_[option.substr(0, equals)] = option.substr(equals + 1);
  }
}

std::string OptionList::take(const std::string& name, const std::string& fallback) {
  const auto entry = values_.extract(name);
  return entry ? entry.mapped() : fallback;
}

Options OptionList::take_rest() {
  Options options;
  options.threads = take_number<int>("threads").value_or(options.threads);
  options.memory_limit = take_number<size_t>("memory_limit").value_or(options.memory_limit);
  options.precision = take("precision", options.precision);
  options.isa = take("isa");
  options.cores = take("cores", options.cores);
  options.device = take("device", options.device);
  options.cache_dir = take("cache_dir");
  constexpr std::string_view prefix = "device_options.";
  for (const auto& [name, value] : values_) {
    require(name.starts_with(prefix), "there is no option \"{}\" here", name);
    options.device_options[name.substr(prefix.size())] = value;
  }
  return options;
}

}  // namespace sampan::compat

namespace {

template <class T>
const T* items_of(const sampan_result* result, std::vector<T> sampan_result::*items, size_t* count) {
  if (count != nullptr) *count = result != nullptr ? (result->*items).size() : 0;
  return result != nullptr ? (result->*items).data() : nullptr;
}

}  // namespace

const char* sampan_version() { return SAMPAN_VERSION; }

int32_t sampan_error_kind(const sampan_error* error) { return error != nullptr ? error->kind : 0; }

const char* sampan_error_message(const sampan_error* error) { return error != nullptr ? error->message : ""; }

void sampan_error_free(sampan_error* error) {
  if (error != &sampan::compat::no_memory) delete error;
}

const sampan_tensor* sampan_result_tensors(const sampan_result* result, size_t* count) {
  return items_of(result, &sampan_result::tensors, count);
}

const sampan_answer* sampan_result_answers(const sampan_result* result, size_t* count) {
  return items_of(result, &sampan_result::answers, count);
}

void sampan_result_free(sampan_result* result) { delete result; }
