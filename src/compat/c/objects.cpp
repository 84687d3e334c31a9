// The C API's errors, options and results.
#include "compat/c/objects.h"

struct sampan_error {
  int32_t kind;
  std::string message{};
};

void sampan_result::add(const sampan::TensorInfo& info) {
  const auto& [name, dtype, shape] = infos_.emplace_back(info);
  tensor_views_.push_back(
      {sizeof(sampan_tensor), name.c_str(), static_cast<int32_t>(dtype), shape.rank(), shape.begin()});
  tensors.push_back(&tensor_views_.back());
}

void sampan_result::add(const std::string& name, const sampan::Tensor& tensor) {
  const sampan::Tensor& kept = elements_.emplace_back(tensor.dense());
  add({name, kept.dtype(), kept.shape()});
  tensor_views_.back().data = kept.raw();
  tensor_views_.back().bytes = kept.bytes();
}

void sampan_result::add(const std::string& text, int class_id, float score, std::span<const float> corners) {
  answer_views_.push_back({texts_.emplace_back(text).c_str(), class_id, score});
  std::copy(corners.begin(), corners.end(), answer_views_.back().corners);
  answers.push_back(&answer_views_.back());
}

namespace sampan::compat {
namespace {

/// For when not even a message can be made. It is never changed or freed.
sampan_error no_memory{SAMPAN_MEMORY_ERROR};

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
    return new sampan_error{kind_of(thrown), thrown.what()};
  } catch (...) {
    return new sampan_error{SAMPAN_OTHER_ERROR, "an exception of an unknown type was thrown"};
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

const char* sampan_error_message(const sampan_error* error) {
  if (error == &sampan::compat::no_memory) return "the system has no more memory to give";
  return error != nullptr ? error->message.c_str() : "";
}

void sampan_error_free(sampan_error* error) {
  if (error != &sampan::compat::no_memory) delete error;
}

const sampan_tensor* const* sampan_result_tensors(const sampan_result* result, size_t* count) {
  return items_of(result, &sampan_result::tensors, count);
}

const sampan_answer* const* sampan_result_answers(const sampan_result* result, size_t* count) {
  return items_of(result, &sampan_result::answers, count);
}

void sampan_result_free(sampan_result* result) { delete result; }
