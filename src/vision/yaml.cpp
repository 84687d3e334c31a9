#include "vision/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "core/error.h"
#include "core/numbers.h"

namespace sampan::vision {
namespace {

std::string as_string(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::optional<double> parse_number(std::string_view text) {
  const size_t first = text.find_first_not_of(" +");
  if (first == std::string_view::npos) return std::nullopt;
  return sampan::parse_number<double>(text.substr(first, text.find_last_not_of(' ') + 1 - first));
}

}  // namespace

struct Yaml::Node {
  enum class Kind : uint8_t { scalar, list, map };

  Kind kind = Kind::scalar;
  /// The levels of values below this one, through aliases too.
  int height = 0;
  size_t line = 0;
  std::string text;
  /// A map's are its keys and values in turn.
  std::vector<Yaml> children;
};

/// Builds values from libyaml's events. Its own tree builder has no limit on nesting, which takes its scanner
/// quadratic time.
class Yaml::Parser {
 public:
  explicit Parser(std::string_view text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Yaml document() {
    advance();  // the stream's start
    if (advance() == YAML_STREAM_END_EVENT) return {};
    advance();
    return value(0);
  }

 private:
  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) {
      if (parser_.problem == nullptr) throw std::bad_alloc();
      if (parser_.error == YAML_READER_ERROR) {
        fail<ModelError>("byte {}: {}", parser_.problem_offset, parser_.problem);
      }
      fail<ModelError>("line {}: {}", parser_.problem_mark.line + 1, parser_.problem);
    }
    return event_.type;
  }

  /// The value that begins with the current event.
  Yaml value(int depth) {
    const size_t line = event_.start_mark.line + 1;
    if (event_.type == YAML_ALIAS_EVENT) {
      const auto found = anchors_.find(as_string(event_.data.alias.anchor));
      require<ModelError>(found != anchors_.end(), "line {}: the alias has no anchor before it", line);
      return found->second;
    }
    auto node = std::make_shared<Node>();
    node->line = line;
    std::string anchor;
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = as_string(event_.data.scalar.anchor);
      node->text.assign(reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length);
    } else {
      const bool is_map = event_.type == YAML_MAPPING_START_EVENT;
      anchor = as_string(is_map ? event_.data.mapping_start.anchor : event_.data.sequence_start.anchor);
      node->kind = is_map ? Node::Kind::map : Node::Kind::list;
      while (advance() != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
        require<ModelError>(depth + node->height < max_depth, "line {}: values nest more than {} deep", line,
                            max_depth);
        node->children.push_back(value(depth + 1));
        node->height = std::max(node->height, node->children.back().node_->height + 1);
      }
      require<ModelError>(node->height <= max_depth, "line {}: aliases nest more than {} deep", line,
                          max_depth);
    }
    Yaml result;
    result.node_ = std::move(node);
    if (!anchor.empty()) anchors_[anchor] = result;
    return result;
  }

  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Yaml> anchors_;
};

Yaml Yaml::parse(std::string_view text) { return text.empty() ? Yaml{} : Parser(text).document(); }

bool Yaml::is_null() const {
  if (!node_) return true;
  const std::string& text = node_->text;
  return node_->kind == Node::Kind::scalar && (text.empty() || text == "null" || text == "~");
}

void Yaml::refuse(std::string_view expected) const {
  fail<ModelError>("line {}: expected {}", node_->line, expected);
}

Yaml Yaml::operator[](std::string_view key) const {
  if (is_null()) return {};
  if (node_->kind != Node::Kind::map) refuse("a map of settings");
  for (size_t i = 0; i + 1 < node_->children.size(); i += 2) {
    if (node_->children[i].node_->text == key) return node_->children[i + 1];
  }
  return {};
}

Yaml Yaml::find(std::string_view key) const {
  for (const Yaml& item : items()) {
    if (Yaml value = item[key]) return value;
  }
  return {};
}

std::span<const Yaml> Yaml::items() const {
  if (is_null()) return {};
  if (node_->kind != Node::Kind::list) refuse("a list");
  return node_->children;
}

std::vector<std::string_view> Yaml::keys() const {
  if (is_null()) return {};
  if (node_->kind != Node::Kind::map) refuse("a map of settings");
  std::vector<std::string_view> result;
  for (size_t i = 0; i < node_->children.size(); i += 2) result.emplace_back(node_->children[i].literal());
  return result;
}

bool Yaml::is_list() const { return node_ && node_->kind == Node::Kind::list; }

bool Yaml::is_map() const { return node_ && node_->kind == Node::Kind::map; }

const std::string& Yaml::literal() const {
  if (node_->kind != Node::Kind::scalar) refuse("a single value");
  return node_->text;
}

std::string_view Yaml::string(std::string_view fallback) const { return is_null() ? fallback : literal(); }

bool Yaml::boolean(bool fallback) const {
  if (is_null()) return fallback;
  if (literal() == "true" || literal() == "True") return true;
  if (literal() != "false" && literal() != "False") refuse("true or false");
  return false;
}

double Yaml::number(double fallback) const {
  if (is_null()) return fallback;
  const std::string_view text = literal();
  const size_t slash = text.find('/');
  const auto above = parse_number(text.substr(0, slash));
  const auto below = slash == std::string_view::npos ? 1 : parse_number(text.substr(slash + 1));
  if (!above || !below || *below == 0 || !std::isfinite(*above / *below)) refuse("a number");
  return *above / *below;
}

std::vector<double> Yaml::numbers(std::vector<double> fallback) const {
  if (is_null()) return fallback;
  if (items().size() != fallback.size()) refuse(text("a list of {} numbers", fallback.size()));
  for (size_t i = 0; i < fallback.size(); ++i) fallback[i] = items()[i].number(fallback[i]);
  return fallback;
}

}  // namespace sampan::vision
