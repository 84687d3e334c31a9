// Where a table's rows and columns end, from its rules and the gaps in its text.
#pragma once

#include "vision/ocr/table_text.h"

namespace sampan::vision {

/// Gives the cells their boxes within the table's, for a model that tells only how they are arranged.
void place_cells(Table& table, const Image& page, std::span<const Words> words);

/// The height in the middle half of `area` at which it is best cut in two, if any is free of text: that of
/// the longest rule, since no cell spans a whole one, or else of the widest gap.
std::optional<float> cut_between_rows(const Image& page, const Box& area, std::span<const Words> words);

/// Joins the cells that meet at the top of `row`, at the height `cut`, where a grid of rules has none
/// between them.
void join_across(Table& table, int row, const Image& page, float cut);

}  // namespace sampan::vision
