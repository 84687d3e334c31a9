#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sampan::vision {

/// A value in a YAML document. Looking up what is not there gives an absent value, so lookups can be chained.
/// Copies share the value. Whatever is wrong with the document is a ModelError that gives the line.
class Yaml {
 public:
  static constexpr int max_depth = 64;

  /// The first document in `text`.
  static Yaml parse(std::string_view text);

  /// False if the value is absent.
  explicit operator bool() const { return node_ != nullptr; }

  /// A map's value.
  Yaml operator[](std::string_view key) const;
  /// In a list of maps, the value of the first that has `key`.
  Yaml find(std::string_view key) const;
  /// A list's items; none if the value is absent.
  std::span<const Yaml> items() const;

  /// A map's keys, in order; none if the value is absent.
  std::vector<std::string_view> keys() const;
  bool is_list() const;
  bool is_map() const;
  /// Whether the value is absent or null.
  bool is_null() const;

  /// Each gives `fallback` if the value is absent or null.
  std::string_view string(std::string_view fallback = {}) const;
  bool boolean(bool fallback) const;
  /// A finite number, or a quotient of two such as `1./255.`.
  double number(double fallback) const;
  /// A list as long as `fallback`.
  std::vector<double> numbers(std::vector<double> fallback) const;

  /// A scalar as it is written, even if that spells null.
  const std::string& literal() const;

 private:
  struct Node;
  class Parser;

  [[noreturn]] void refuse(std::string_view expected) const;

  std::shared_ptr<const Node> node_;
};

}  // namespace sampan::vision
