#include "vision/ocr/table_grid.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "vision/ocr/table.h"

namespace sampan::vision {
namespace {

constexpr Box whole{0, 0, 300, 200};

/// A white page with black rules, each a box one pixel thick.
Image ruled(const std::vector<std::array<int, 4>>& rules) {
  Image page = placed(Image({1, 1}, PixelFormat::rgb), {299, 199}, {300, 200}, 255);
  for (const auto& [left, top, right, bottom] : rules) {
    for (int y = top; y <= bottom; ++y)
      std::fill_n(page.writable_at(left, y), (right + 1 - left) * channels, 0);
  }
  return page;
}

Words at(float left, float top, const std::string& text) {
  return {{left, top, left + 10 * static_cast<float>(text.size() + 1), top + 16}, text};
}

/// A '/' begins a row. A cell is '.', or '-' if it spans two columns, or '|' if two rows.
Table arranged(std::string_view plan) {
  std::vector<TableToken> tokens;
  for (const char c : plan) {
    tokens.push_back({c == '/' ? "<tr>" : "<td"});
    if (c == '-' || c == '|') tokens.push_back({c == '-' ? " colspan=\"2\"" : " rowspan=\"2\""});
  }
  Table table = build_table(tokens);
  table.box = whole;
  return table;
}

std::string filled(std::string_view plan, const Image& page, const std::vector<Words>& words) {
  Table table = arranged(plan);
  place_cells(table, page, words);
  fill_cells(table, words);
  return table.csv();
}

TEST(TableGrid, TheWidestGapsPartCellsAndOnlyASpanLiesAcrossOne) {
  const std::vector<Words> words{at(10, 10, "a long heading"),
                                 at(220, 10, "b"),
                                 at(10, 50, "two"),
                                 at(10, 67, "lines"),
                                 at(120, 50, "c"),
                                 at(220, 110, "d"),
                                 at(10, 110, "e")};
  EXPECT_EQ(filled("/-./.../...", ruled({}), words), "a long heading,,b\r\ntwo lines,c,\r\ne,,d\r\n");
}

TEST(TableGrid, RulesShowEmptyRowsAndColumnsAndOutweighGaps) {
  const Image page = ruled({{5, 5, 295, 5},
                            {5, 100, 295, 100},
                            {5, 130, 295, 130},
                            {5, 160, 295, 160},
                            {5, 5, 5, 160},
                            {60, 5, 60, 160},
                            {295, 5, 295, 160}});
  const std::vector<Words> words{at(70, 10, "a"), at(70, 80, "b"), at(70, 138, "c")};
  EXPECT_EQ(filled("/../../..", page, words), ",a b\r\n,\r\n,c\r\n");
}

TEST(TableGrid, NoTextIsLostIfThePictureDisagrees) {
  const std::vector<Words> words{at(10, 10, "a"), at(200, 10, "b")};
  EXPECT_EQ(filled("/.../...", ruled({}), words), "a,b,\r\n,,\r\n");
  EXPECT_EQ(filled("/.", ruled({}), words), "a b\r\n");
  EXPECT_EQ(filled("/|./.", ruled({}), {}), ",\r\n,\r\n");
}

TEST(TableGrid, ALongTableIsCutWhereNoCellSpans) {
  std::vector<Words> words;
  for (const float top : {12.F, 52.F, 92.F, 132.F, 172.F}) words.push_back(at(200, top, "a"));
  const Image page = ruled({{100, 80, 299, 80}, {0, 130, 299, 130}});
  EXPECT_NEAR(cut_between_rows(page, whole, words).value_or(0), 130, 1);
  EXPECT_FALSE(cut_between_rows(page, whole, std::vector<Words>{{whole, "a"}}));
}

TEST(TableGrid, CellsAreJoinedAcrossACutOnlyInAGrid) {
  const auto spans = [](const Image& page) {
    Table table = arranged("/|././../..");
    for (TableCell& cell : table.cells) {
      cell.box = {cell.column == 0 ? 0.f : 150.f, 0, cell.column == 0 ? 150.f : 300.f, 200};
    }
    join_across(table, 2, page, 100);
    return std::pair(table.cells[0].row_span, std::ssize(table.cells));
  };
  const std::pair<int, ptrdiff_t> joined{3, 6}, apart{2, 7};
  EXPECT_EQ(spans(ruled({{150, 100, 299, 100}, {150, 0, 150, 199}})), joined);
  EXPECT_EQ(spans(ruled({{0, 100, 299, 100}, {150, 0, 150, 199}})), apart);
  EXPECT_EQ(spans(ruled({{150, 100, 299, 100}})), apart);
  EXPECT_EQ(spans(ruled({{150, 0, 150, 199}})), apart);
}

}  // namespace
}  // namespace sampan::vision
