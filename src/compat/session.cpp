#include "compat/session.h"

#include <algorithm>
#include <cstring>

#include "core/mapping.h"

namespace sampan::compat {

namespace fs = std::filesystem;

std::optional<fs::path> Origin::whole_path() const {
  require(!path.empty(), "the config names no model");
  std::error_code ignored;
  if (weights.empty() || fs::path(path).replace_extension(".pdiparams") == weights) return path;
  // Paddle 3 takes a folder and the files' common name too.
  return fs::is_directory(path, ignored) ? std::optional(fs::path(path) / weights) : std::nullopt;
}

std::string Origin::contents(const std::string& file) try {
  const FileContents mapped = map_file(file);
  return {reinterpret_cast<const char*>(mapped.bytes.data()), mapped.bytes.size()};
} catch (...) {
  rethrow_at(file, Phase::load);
}

Model load(const Origin& origin, const std::vector<Options>& choices) {
  return origin.visit([&](const auto&... model) {
    for (size_t i = 0; i + 1 < choices.size(); ++i) {
      try {
        return Model::load(model..., choices[i]);
      } catch (const Error&) {
        // If the fault is the model's, the last choice reports it.
      }
    }
    return Model::load(model..., choices.back());
  });
}

size_t Slot::bytes_needed() const {
  require(std::ranges::all_of(info.shape, [](int64_t size) { return size >= 0; }),
          "\"{}\" has the shape {}: give it its sizes first", info.name, info.shape);
  const uint64_t bytes = static_cast<uint64_t>(info.shape.count()) * size_of(info.dtype);
  require<MemoryError>(static_cast<size_t>(bytes) == bytes, "\"{}\" would take {} bytes", info.name, bytes);
  return static_cast<size_t>(bytes);
}

void Slot::require_dtype(DType dtype) const {
  require(dtype == info.dtype, "\"{}\" holds {}, not {}", info.name, info.dtype, dtype);
}

void* Slot::writable(DType dtype) {
  info.dtype = dtype;
  const size_t bytes = bytes_needed();
  if (!has_elements() || bytes > capacity_) {
    own_ = Tensor(DType::u8, {std::max<int64_t>(1, static_cast<int64_t>(bytes))});
    memory_ = own_.raw();
    capacity_ = bytes;
  }
  is_lent_ = true;
  return memory_;
}

void* Slot::readable(DType dtype) {
  if (!has_elements()) return nullptr;
  require_dtype(dtype);
  is_lent_ = true;
  return tensor().raw();
}

void Slot::copy_from(DType dtype, const void* elements) {
  // Memory that was shared may be read-only, or gone.
  if (!own_.defined()) memory_ = nullptr;
  void* const memory = writable(dtype);
  const size_t bytes = bytes_needed();
  require(elements != nullptr || bytes == 0, "the data for \"{}\" is null", info.name);
  if (bytes > 0) std::memmove(memory, elements, bytes);
}

void Slot::copy_to(DType dtype, void* elements) const {
  const Tensor held = tensor();
  require_dtype(dtype);
  require(elements != nullptr || held.bytes() == 0, "the place for the data of \"{}\" is null", info.name);
  if (held.bytes() > 0) std::memmove(elements, held.raw(), held.bytes());
}

void Slot::share(void* memory, size_t bytes) {
  require(memory != nullptr, "the memory to share with \"{}\" is null", info.name);
  if (memory == memory_ && own_.defined()) return;
  own_ = {};
  memory_ = memory;
  capacity_ = bytes;
}

Tensor Slot::tensor() const {
  require(has_elements(), "\"{}\" has no data yet", info.name);
  require(bytes_needed() <= capacity_, "\"{}\" is {}{}, which takes {} bytes, but was given only {}",
          info.name, info.dtype, info.shape, bytes_needed(), capacity_);
  return Tensor::borrow(info.dtype, info.shape, memory_);
}

void Slot::store(const Tensor& output) {
  info.dtype = output.dtype();
  info.shape = output.shape();
  const bool is_shared = has_elements() && !own_.defined();
  if (is_shared || output.bytes() == 0 || (is_lent_ && output.bytes() <= capacity_)) {
    if (!is_shared) writable(info.dtype);
    void* const memory = tensor().raw();
    if (output.bytes() > 0) std::memcpy(memory, output.raw(), output.bytes());
    return;
  }
  own_ = output;
  memory_ = output.raw();
  capacity_ = output.bytes();
  is_lent_ = false;
}

Session::Session(Model loaded) : model(std::move(loaded)) {
  for (const TensorInfo& info : model.inputs()) inputs.push_back(std::make_shared<Slot>(info));
  for (const TensorInfo& info : model.outputs()) outputs.push_back(std::make_shared<Slot>(info));
}

void Session::run() {
  std::vector<Input> feed;
  feed.reserve(inputs.size());
  for (const auto& slot : inputs) feed.push_back({slot->info.name, slot->tensor(), slot->lod});
  const std::vector<Tensor> results = model.run(feed);
  for (size_t i = 0; i < results.size(); ++i) {
    outputs[i]->store(results[i]);
    // A model gives no offsets. A tagger's are those of its words, which have as many rows.
    const auto source = std::ranges::find_if(feed, [&](const Input& input) {
      return !input.lod.empty() && results[i].rank() > 0 && results[i].shape()[0] == input.lod.back().back();
    });
    outputs[i]->lod = source == feed.end() ? Lod() : source->lod;
  }
}

std::vector<std::string> names_of(const Slots& slots) {
  std::vector<std::string> names;
  for (const auto& slot : slots) names.push_back(slot->info.name);
  return names;
}

std::shared_ptr<Slot> find(const Slots& slots, const std::string& name) {
  const auto found = std::ranges::find_if(slots, [&](const auto& slot) { return slot->info.name == name; });
  return found == slots.end() ? nullptr : *found;
}

std::shared_ptr<Slot> get(const Slots& slots, const std::string& name, std::string_view kind) {
  if (std::shared_ptr<Slot> slot = find(slots, name)) return slot;
  std::string names;
  for (const auto& slot : slots) names += text(" \"{}\"", slot->info.name);
  fail("there is no {} \"{}\"; the model has{}", kind, name, names);
}

}  // namespace sampan::compat
