// `.sampan` files whose checksums are sound, and whose contents are not.
#include "formats/native/native.h"

#include <gtest/gtest.h>

#include "../fuzz/edits.h"
#include "formats/native/container.h"
#include "formats/read.h"
#include "networks.h"

namespace sampan {
namespace {

namespace native = formats::native;

const formats::Source& sample() {
  static const formats::Source file(
      std::filesystem::path(SAMPAN_SOURCE_DIR "/tests/samples/version1.sampan"));
  return file;
}

std::string section(native::Container::Section which) {
  return std::string(formats::as_text(native::Container(sample().bytes()).verified(which)));
}

/// What the reader says of a file with these sections.
std::string refusal(const std::string& graph,
                    const std::string& weights = section(native::Container::weights)) {
  const std::string file = native::framed({"", graph, weights});
  try {
    formats::read(std::as_bytes(std::span(file)), {});
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string replaced(std::string graph, std::string_view from, std::string_view to) {
  return graph.replace(graph.find(from), from.size(), to);
}

#define EXPECT_SAYS(message, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, message)

TEST(Native, WhatALaterReleaseAddsIsRefusedByName) {
  const std::string graph = section(native::Container::graph);
  EXPECT_EQ(refusal(graph), "");
  EXPECT_SAYS(refusal(graph + "\n\4warp\n\5drive"),
              "a newer release of Sampan, for:\n  the op warp\n  the op drive");
  EXPECT_SAYS(refusal(replaced(graph, "\n\6window", "\n\6wonder")), "the attribute \"wonder\" of");
  EXPECT_SAYS(refusal(replaced(graph, "\"\5floor", "\"\5flour")), "the kind \"flour\" is unknown");
  EXPECT_SAYS(refusal(graph + "\x78\1"), "field 15 of the model is unknown");
}

/// A field of under 128 bytes.
std::string field(int number, const std::string& contents) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(contents.size())} + contents;
}

/// A vector goes through `group_rows`, which has three outputs, and the first of those through `cast`.
std::string small_model(int named_outputs, const std::string& more_of_the_output = "") {
  const std::string vector = field(3, "\1"), unnamed = field(5, "");
  std::string group = field(2, "\1");
  for (int i = 0; i < named_outputs; ++i) group += unnamed;
  const std::string cast = "\x08\1" + field(2, "\2") + unnamed;
  const std::string result(1, static_cast<char>(2 + named_outputs));
  return field(1, "group_rows") + field(1, "cast") + field(3, vector) +
         field(4, vector + more_of_the_output) +
         field(5, field(1, vector) + field(3, group) + field(3, cast) + field(4, result));
}

TEST(Native, AnOpMayGainOutputs) {
  EXPECT_EQ(refusal(small_model(3)), "");
  EXPECT_EQ(refusal(small_model(1)), "");
  EXPECT_SAYS(refusal(small_model(4)), "group_rows with 4 outputs is unknown");
}

TEST(Native, NoFieldIsIgnored) {
  EXPECT_SAYS(refusal(small_model(3, "\x28\1")), "field 5 of an output is unknown");
  const std::string window = field(1, "window") + field(2, std::string("\2\2\0\0\4", 5));
  EXPECT_SAYS(refusal(field(1, "conv") + field(5, field(3, field(3, window)))),
              "padding with the code 2 is unknown");
  for (const std::string& settings : {field(2, ""), field(1, field(1, "inference.yml") + field(3, "zip"))}) {
    const std::string file = native::framed({settings, "", ""});
    EXPECT_THROW(native::find_settings(formats::Source(std::as_bytes(std::span(file))), "inference.yml"),
                 UnsupportedError);
  }
}

TEST(Native, AGraphMustFitItsWeightsAndPorts) {
  const std::string graph = section(native::Container::graph);
  EXPECT_SAYS(refusal(graph, "few"), "does not lie in the weights");
  EXPECT_SAYS(refusal(graph + std::string("\x12\0", 2)), "after the one before it");
  EXPECT_SAYS(refusal(graph + "\x1a\3\n\1?"), "does not take the input \"?\"");
  EXPECT_SAYS(refusal(graph + "\x22\3\n\1?"), "does not give the model's outputs");
  EXPECT_SAYS(refusal(small_model(3, field(6, "\2"))), "does not give the model's outputs");  // Loose axis 1.
  EXPECT_SAYS(refusal(small_model(3, field(3, "\1\1"))), "does not give the model's outputs");  // Two axes.
  EXPECT_SAYS(refusal("\x2a\3\x22\1\5"), "value 5 is read before");
  EXPECT_SAYS(refusal(graph.substr(0, graph.size() - 1)), "malformed");
  EXPECT_SAYS(refusal(""), "holds no graph");
}

TEST(Native, HostileNodesGiveAnErrorOrAResult) {
  const Network network = native::read(sample());
  Dice dice(1);
  int loaded = 0;
  for (int round = 0; round < 1500; ++round) {
    std::vector<std::byte> bytes(32);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(dice.between(0, 255));
    fuzz::Choices edits(bytes), usual({});
    try {
      fuzz::exercise(fuzz::edited(network, edits), usual);
      ++loaded;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
    }
  }
  EXPECT_GT(loaded, 100);
}

}  // namespace
}  // namespace sampan
