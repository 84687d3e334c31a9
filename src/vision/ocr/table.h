// From SLANet's tokens to a table's cells.
#pragma once

#include <sampan/ocr.h>

#include <span>

namespace sampan::vision {

/// A piece of HTML as SLANet writes it, such as `<tr>`, `<td` or ` colspan="2"`. One that opens a cell has
/// its box.
struct TableToken {
  std::string_view text;
  Box box{};
};

/// Places the cells as a browser would. Tokens that make no sense where they are are skipped.
Table build_table(std::span<const TableToken> tokens);

/// Puts the rows of `lower` below those of `table`. None of them is a header.
void append_rows(Table& table, Table lower);

}  // namespace sampan::vision
