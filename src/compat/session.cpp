#include "compat/session.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/cores.h"
#include "core/elements.h"
#include "core/mapping.h"
#include "formats/read.h"
#include "runtime/engine.h"

namespace sampan::compat {
namespace {

namespace fs = std::filesystem;

/// Offsets are handed on from op to op, even by one that changes the rows. Empty sequences may come with a
/// row that stands for nothing.
bool divides(const Lod& lod, const Shape& output) {
  return !lod.empty() && output.rank() > 0 && (lod.back().back() == output[0] || lod.back().back() == 0);
}

/// For an output whose model gives it no offsets, as a .sampan file never does. If it has a row for each step
/// of an input's sequences, it is divided as they are.
Lod inherited_lod(const Shape& output, const Slots& inputs) {
  for (const auto& input : inputs) {
    if (input->lod.empty() || input->lod.back().empty() || output.rank() == 0) continue;
    if (input->lod.back().back() == output[0]) return input->lod;
  }
  return {};
}

/// Which of int32 and int64 a model has depends on the version that exported it, and programs assume one. So
/// each passes for the other where the values fit. Anything else is returned as it is.
Tensor as_type(const Tensor& given, DType wanted) {
  if (given.dtype() == DType::i32 && wanted == DType::i64)
    return ints_tensor(to_ints(given)).reshaped(given.shape());
  if (given.dtype() != DType::i64 || wanted != DType::i32) return given;
  const Ints values = to_ints(given);
  if (!std::ranges::all_of(values, [](int64_t value) { return std::in_range<int32_t>(value); })) return given;
  Tensor narrow(DType::i32, given.shape());
  std::ranges::copy(values, static_cast<int32_t*>(narrow.raw()));
  return narrow;
}

}  // namespace

std::optional<fs::path> Origin::whole_path() const {
  require(!path.empty(), "the config names no model");
  std::error_code ignored;
  if (weights.empty()) return path;
  // Paddle 3 takes a folder and the files' common name too.
  if (fs::is_directory(path, ignored)) return fs::path(path) / weights;
  if (fs::path(path).replace_extension(".pdiparams") != weights || !fs::exists(weights, ignored)) return {};
  // An older program names a .pdmodel, where Paddle 3 saves a .json.
  return fs::exists(path, ignored) ? path : weights;
}

std::string Origin::contents(const std::string& file) try {
  const FileContents mapped = map_file(file);
  return {reinterpret_cast<const char*>(mapped.bytes.data()), mapped.bytes.size()};
} catch (...) {
  rethrow_at(file, Phase::load);
}

Model Origin::load(const Options& options) const {
  return visit([&](const auto&... model) {
    return Engine::make_model(formats::read(model..., /*with_offsets=*/true), options);
  });
}

int usable_threads(int asked) { return std::clamp(asked, 1, available_cores()); }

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
  const Tensor held = as_type(tensor(), dtype);
  if (held.dtype() != dtype) require_dtype(dtype);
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
  for (const TensorInfo& info : declared_outputs()) outputs.push_back(std::make_shared<Slot>(info));
}

std::vector<TensorInfo> Session::declared_outputs() const {
  std::vector<TensorInfo> declared;
  for (const TensorInfo& info : model.outputs()) {
    if (info.name != formats::offsets_output) declared.push_back(info);
  }
  return declared;
}

void Session::run() {
  std::vector<Input> feed;
  feed.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorInfo& declared = model.inputs()[i];
    // Programs may set offsets that the model has no use for. Ops read the innermost levels.
    const Lod& lod = inputs[i]->lod;
    const auto levels = std::min<ptrdiff_t>(std::ssize(lod), Engine::of(model).lod_levels(i));
    feed.push_back(
        {declared.name, as_type(inputs[i]->tensor(), declared.dtype), Lod(lod.end() - levels, lod.end())});
  }
  const std::vector<Tensor> results = model.run(feed);
  for (size_t next = 0; const auto& output : outputs) {
    output->store(results[next++]);
    output->lod.clear();
    for (; next < results.size() && model.outputs()[next].name == formats::offsets_output; ++next) {
      if (results[next].count() > 0) output->lod.push_back(to_ints(results[next]));
    }
    if (!divides(output->lod, output->info.shape)) output->lod = inherited_lod(output->info.shape, inputs);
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
