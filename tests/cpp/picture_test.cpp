#include <gtest/gtest.h>
#include <sampan/ocr.h>
#include <sampan/picture.h>

#include <cmath>
#include <random>

#include "vision/ocr/table.h"
#include "vision/ocr/table_text.h"
#include "vision/resize.h"

namespace sampan {
namespace {

using Bytes = std::vector<uint8_t>;
using pictures::FrameFormat;

Bytes noise(size_t count) {
  std::mt19937 random(1);
  Bytes bytes(count);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  return bytes;
}

/// Each pixel's first byte.
Bytes firsts(const Picture& picture) {
  Bytes bytes;
  for (int i = 0; i < picture.width * picture.height; ++i) bytes.push_back(picture.pixels[3 * i]);
  return bytes;
}

TEST(Pictures, YuvFollowsBt601AtOddSizesAndWithGaps) {
  constexpr int width = 5, height = 3, stride = 8;
  const Bytes bytes = noise(stride * 5);
  for (const bool is_full : {false, true}) {
    for (const FrameFormat format : {FrameFormat::nv12, FrameFormat::nv21}) {
      const Picture bgr = pictures::convert(
          {bytes.data(), width, height, format, stride, nullptr, 0, is_full}, PixelFormat::bgr);
      for (int i = 0; i < width * height; ++i) {
        const int x = i % width, y = i / width, luma = bytes[y * stride + x];
        const uint8_t* pair = &bytes[(height + y / 2) * stride + x / 2 * 2];
        const double gain = is_full ? 1 : 255. / 224,
                     light = is_full ? luma : std::max(0, luma - 16) * 255. / 219;
        const double u = gain * (pair[format == FrameFormat::nv21] - 128),
                     v = gain * (pair[format == FrameFormat::nv12] - 128);
        const double want[] = {light + 1.772 * u, light - 0.344136 * u - 0.714136 * v, light + 1.402 * v};
        for (int c = 0; c < 3; ++c) EXPECT_NEAR(bgr.pixels[3 * i + c], std::clamp(want[c], 0., 255.), 0.75);
      }
    }
  }
}

TEST(Pictures, AlphaIsDroppedAndGreyRepeated) {
  const Bytes bytes{1, 2, 3, 4};
  const auto first_pixel = [&](FrameFormat format) {
    const Picture rgb = pictures::convert({bytes.data(), 1, 1, format});
    return Bytes(rgb.pixels, rgb.pixels + 3);
  };
  EXPECT_EQ(first_pixel(FrameFormat::rgba), (Bytes{1, 2, 3}));
  EXPECT_EQ(first_pixel(FrameFormat::bgra), (Bytes{3, 2, 1}));
  EXPECT_EQ(first_pixel(FrameFormat::grey), (Bytes{1, 1, 1}));
}

TEST(Pictures, PixelsMoveWhereTheyShould) {
  const Bytes grey{1, 2, 3, 4, 5, 6};
  const Picture picture = pictures::convert({grey.data(), 3, 2, FrameFormat::grey});
  EXPECT_EQ(firsts(pictures::rotate(picture, 90)), (Bytes{4, 1, 5, 2, 6, 3}));
  EXPECT_EQ(firsts(pictures::rotate(picture, 180)), (Bytes{6, 5, 4, 3, 2, 1}));
  EXPECT_EQ(firsts(pictures::rotate(picture, -90)), (Bytes{3, 6, 2, 5, 1, 4}));
  EXPECT_EQ(firsts(pictures::rotate(picture, 360)), grey);
  EXPECT_EQ(firsts(pictures::flip(picture, pictures::Flip::left_right)), (Bytes{3, 2, 1, 6, 5, 4}));
  EXPECT_EQ(firsts(pictures::flip(picture, pictures::Flip::top_bottom)), (Bytes{4, 5, 6, 1, 2, 3}));
  EXPECT_EQ(firsts(pictures::crop(picture, {1, 0}, 2, 2)), (Bytes{2, 3, 5, 6}));
  EXPECT_THROW(pictures::crop(picture, {2, 0}, 2, 2), InputError);
  EXPECT_THROW(pictures::rotate(picture, 45), InputError);
  EXPECT_THROW(pictures::resize(picture, 0, 4), InputError);
  EXPECT_THROW(pictures::convert({grey.data(), 3, 2, FrameFormat::rgba, 4}), InputError);
  EXPECT_THROW(pictures::normalize(picture, {.deviation = {1, 0, 1}}), InputError);
}

TEST(Pictures, ResizingAndNormalizingGiveWhatThePipelinesSee) {
  const Bytes bytes = noise(3 * 17 * 9);
  const Picture picture{bytes.data(), 17, 9, PixelFormat::bgr};
  const Tensor got = pictures::normalize(pictures::resize(picture, 6, 20));
  const Tensor want = to_planes(vision::Image(picture), {6, 20}, 6, {});
  ASSERT_EQ(got.shape(), want.shape());
  EXPECT_TRUE(std::equal(got.data<float>(), got.data<float>() + got.count(), want.data<float>()));
}

Table one_cell(const std::string& text) { return {.rows = 1, .columns = 1, .cells = {{text}}}; }

TEST(Tables, TextStaysTextInHtml) {
  EXPECT_EQ(one_cell("</td><b a='1' c=\"&\">").html(),
            "<table>\n<tr><td>&lt;/td&gt;&lt;b a=&#39;1&#39; c=&quot;&amp;&quot;&gt;</td></tr>\n</table>\n");
}

TEST(Tables, TextStaysTextInCsv) {
  for (const std::string formula : {"=1+1", "+A1", "-2+3", "@SUM(A1)", " \t=1", "\u3000\uff1d1"}) {
    EXPECT_EQ(one_cell(formula).csv(), "\"'" + formula + "\"\r\n");
  }
  for (const std::string plain : {"-3.5", "+12%", "-", "a=b", "\u4e2d"})
    EXPECT_EQ(one_cell(plain).csv(), plain + "\r\n");
  EXPECT_EQ(one_cell("a,\"b\"\n").csv(), "\"a,\"\"b\"\"\n\"\r\n");
}

// The second row's boxes lie half a line too high, and its last one overlaps the text above it most.
TEST(Tables, TextFollowsTheRestOfItsRow) {
  Table table{.rows = 2, .columns = 3};
  std::vector<vision::Words> words;
  for (int i = 0; i < 6; ++i) {
    const auto left = static_cast<float>(i % 3 * 50), top = i < 3 ? 10.f : 28.f;
    const Box boxes[] = {{0, 6, 50, 26},  {50, 6, 100, 26},  {100, 1, 150, 19},
                         {0, 18, 50, 37}, {50, 18, 100, 37}, {100, 14, 150, 33}};
    table.cells.push_back({.row = i / 3, .column = i % 3, .box = boxes[i]});
    words.push_back({{left, top, left + 45, top + 16}, std::to_string(i)});
  }
  fill_cells(table, words);
  EXPECT_EQ(table.csv(), "0,1,2\r\n3,4,5\r\n");
}

TEST(Tables, AnyTokensMakeATable) {
  const std::string_view words[] = {
      "<tr>",           "</tr>",          "<td", ">", "<td></td>", "<thead>", " rowspan=\"3\"",
      " colspan=\"2\"", " colspan=\"-1\""};
  std::vector<vision::TableToken> tokens;
  for (const uint8_t byte : noise(2000)) tokens.push_back({words[byte % std::size(words)]});
  Table table = vision::build_table(tokens);
  ASSERT_GT(table.cells.size(), 100);
  for (const TableCell& cell : table.cells) {
    EXPECT_TRUE(cell.column_span >= 1 && cell.row + cell.row_span <= table.rows &&
                cell.column + cell.column_span <= table.columns);
  }
  EXPECT_EQ(std::ranges::count(table.csv(), '\n'), table.rows);
  table.cells[0].column = table.columns;
  EXPECT_THROW(table.html(), InputError);
}

}  // namespace
}  // namespace sampan
