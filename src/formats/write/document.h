// A PIR program in the making: Paddle's ops and weights, and their bytes.
#pragma once

#include <map>
#include <set>

#include "core/function_ref.h"
#include "ops/type.h"

namespace sampan::formats::writing {

/// A value of the program. The default is an absent operand.
struct Operand {
  int id = 0;
  DType dtype = DType::f32;
  Shape shape{};
  /// If it is a list, the types of its tensors.
  Types items{};
};

using Operands = std::vector<Operand>;

/// Paddle insists on each attribute's width, so there is a function for each.
struct Attribute {
  std::string json;
};

Attribute flag(std::string_view name, bool value);
Attribute word(std::string_view name, std::string_view value);
Attribute int32(std::string_view name, int64_t value);
Attribute int64(std::string_view name, int64_t value);
Attribute int32s(std::string_view name, const Ints& values);
Attribute int64s(std::string_view name, const Ints& values);
Attribute float32(std::string_view name, double value);
Attribute float64(std::string_view name, double value);
Attribute float32s(std::string_view name, const std::vector<double>& values);
Attribute dtype_attribute(DType dtype);
Attribute on_cpu();

using Attributes = std::vector<Attribute>;

/// What tells apart tensors that may share memory.
Ints identity_of(const Tensor& tensor);

class Document {
 public:
  Operand input(const std::string& name, DType dtype, const Shape& shape);
  void output(const std::string& name, Operand value);
  /// Puts a tensor in the weights file, once however often it is given, under `name` or a free one like it.
  Operand weight(const std::string& name, const Tensor& tensor);
  /// Spelled out in the graph if it is small and JSON can hold it exactly, else a weight.
  Operand constant(const Tensor& tensor);
  Operand ints(const Ints& values) { return constant(ints_tensor(values)); }
  /// An argument such as an axis, which Paddle takes as one element.
  Operand scalar(DType dtype, double value) { return constant(scalar_tensor(dtype, value).reshaped({1})); }
  /// The operand for a list of tensors.
  Operand list(const Operands& items);

  /// The tensors of a list.
  Operands items(const Operand& list);

  /// `results` have yet to get their ids.
  Operands add_like(std::string_view op, const Operands& inputs, const Attributes& attributes,
                    Operands results);
  Operands add_all(std::string_view op, const Operands& inputs, const Attributes& attributes,
                   const Types& results);
  Operand add(std::string_view op, const Operands& inputs, const Attributes& attributes, const Type& result) {
    return add_all(op, inputs, attributes, {result})[0];
  }
  /// An op that Paddle lacks, as `sampan_OP`. `reason` is reported only if an output needs it.
  Operands stand_in(std::string_view op, const std::string& reason, const Operands& inputs,
                    const Attributes& attributes, const Types& results);

  /// The ops of a branch or of a loop's body.
  struct Block {
    std::string json;
    /// What they read, of their own values and of those around them.
    Operands reads{};
    std::set<std::string> lacking{};
  };
  /// `fill` takes the block's arguments, adds its ops, and returns what it yields.
  Block block(const Types& arguments, FunctionRef<Operands(const Operands&)> fill);
  Operands add_control(std::string_view op, const Operands& inputs, const std::vector<Block>& blocks,
                       const Types& results);

  struct Files {
    std::string graph, weights;
    /// The reasons for the stand-ins. Paddle cannot load a file that has any.
    std::set<std::string> lacking;
  };
  /// Leaves out what no output needs.
  Files files() const;

 private:
  struct Entry {
    std::string json{};
    Operands reads{}, results{};
    std::set<std::string> lacking{};
    /// It stays even if nothing reads its results.
    bool is_root = false;
  };
  struct Weight {
    Operand value;
    Tensor tensor;
  };

  /// The entries that a root needs, joined by commas.
  Block needed_entries() const;
  Operands add_once(std::string_view op, const Operands& inputs, const Attributes& attributes,
                    Operands results);
  std::string free_name(std::string name) const;
  Operands new_values(const Types& types);

  /// Of the innermost block that is being written.
  std::vector<Entry> entries_;
  /// In the order of the weights file.
  std::map<std::string, Weight> weights_;
  std::map<Ints, Operand> stored_;
  /// An op is written once. Paddle would merge twins, and lose an output if both were fetched.
  std::map<std::string, Operands> written_;
  /// Paddle keeps inputs, outputs and weights in one scope.
  std::set<std::string> names_;
  /// The values that have one of those names.
  std::set<int> named_;
  int values_ = 0, outputs_ = 0, blocks_ = 0;
};

}  // namespace sampan::formats::writing
