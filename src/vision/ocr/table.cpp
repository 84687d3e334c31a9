#include "vision/ocr/table.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "core/error.h"
#include "core/utf8.h"

namespace sampan {
namespace {

/// As in HTML.
constexpr int max_span = 1000;
/// Rows times columns, so that a CSV stays within some tens of megabytes.
constexpr int64_t max_places = 1 << 24;

void read_span(std::string_view token, std::string_view name, int& span) {
  const size_t start = token.find(name);
  if (start == std::string_view::npos) return;
  std::from_chars(token.data() + start + name.size(), token.data() + token.size(), span);
  span = std::clamp(span, 1, max_span);
}

/// The cells of each row, from the left. A caller may have changed or made the table.
std::vector<std::map<int, const TableCell*>> cells_by_row(const Table& table) {
  require(
      table.rows >= 0 && table.columns >= 0 && int64_t{table.rows} * std::max(1, table.columns) <= max_places,
      "a table cannot have {} rows and {} columns; the limit is {} places", table.rows, table.columns,
      max_places);
  std::vector<std::map<int, const TableCell*>> rows(table.rows);
  for (const TableCell& cell : table.cells) {
    require(cell.row >= 0 && cell.row < table.rows && cell.column >= 0 && cell.column < table.columns,
            "a cell at row {} and column {} lies outside a table of {} by {}", cell.row, cell.column,
            table.rows, table.columns);
    rows[cell.row][cell.column] = &cell;
  }
  return rows;
}

std::string html_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case '\'': result += "&#39;"; break;
      default: result += c;
    }
  }
  return result;
}

/// A signed number, such as -1,200.5 or +3%, is no formula, and nor is a lone sign.
bool is_formula(std::string_view text) {
  constexpr std::u32string_view blanks = U"\u00a0\u3000\ufeff", signs = U"+-\uff0b\uff0d",
                                others = U"=@\uff1d\uff20";
  while (!text.empty()) {
    const auto first = static_cast<char32_t>(take_character(text));
    if (first <= U' ' || blanks.find(first) != std::u32string_view::npos) continue;
    if (signs.find(first) == std::u32string_view::npos)
      return others.find(first) != std::u32string_view::npos;
    return text.find_first_not_of("0123456789.,%") != std::string_view::npos;
  }
  return false;
}

std::string csv_field(const std::string& text) {
  const bool is_guarded = is_formula(text);
  if (!is_guarded && text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string result = is_guarded ? "\"'" : "\"";
  for (const char c : text) result.append(c == '"' ? 2 : 1, c);
  return result + '"';
}

}  // namespace

Table vision::build_table(std::span<const TableToken> tokens) {
  Table table;
  bool is_in_head = false, is_in_row = false, is_in_tag = false;
  for (const auto& [token, box] : tokens) {
    if (token.starts_with("<td")) {
      if (!std::exchange(is_in_row, true)) ++table.rows;
      table.cells.push_back({.row = table.rows - 1, .is_header = is_in_head, .box = box});
    } else if (is_in_tag && token.find("span=") != std::string_view::npos) {
      read_span(token, "colspan=\"", table.cells.back().column_span);
      read_span(token, "rowspan=\"", table.cells.back().row_span);
      continue;
    } else if (token == "<tr>" || token == "</tr>") {
      is_in_row = token == "<tr>";
      if (is_in_row) ++table.rows;
    } else if (token == "<thead>" || token == "</thead>" || token == "<tbody>") {
      is_in_head = token == "<thead>";
    }
    is_in_tag = token == "<td";
  }
  // For each column, the first row that no cell from above covers.
  std::vector<int> free_from;
  int row = -1, column = 0;
  for (TableCell& cell : table.cells) {
    if (std::exchange(row, cell.row) != cell.row) column = 0;
    while (column < std::ssize(free_from) && free_from[column] > row) ++column;
    cell.column = column;
    cell.row_span = std::min(cell.row_span, table.rows - row);
    free_from.resize(std::max<size_t>(free_from.size(), column + cell.column_span));
    for (; column < cell.column + cell.column_span; ++column) {
      free_from[column] = std::max(free_from[column], row + cell.row_span);
    }
  }
  table.columns = static_cast<int>(free_from.size());
  return table;
}

void vision::append_rows(Table& table, Table lower) {
  for (TableCell& cell : lower.cells) {
    cell.row += table.rows;
    cell.is_header = false;
    table.cells.push_back(std::move(cell));
  }
  table.rows += lower.rows;
  table.columns = std::max(table.columns, lower.columns);
  table.box.bottom = lower.box.bottom;
}

std::string Table::html() const {
  std::string result = "<table>\n";
  for (const auto& row : cells_by_row(*this)) {
    result += "<tr>";
    for (const auto& [column, cell] : row) {
      const char* tag = cell->is_header ? "th" : "td";
      result +=
          text("<{}{}{}>{}</{}>", tag, cell->row_span > 1 ? text(" rowspan=\"{}\"", cell->row_span) : "",
               cell->column_span > 1 ? text(" colspan=\"{}\"", cell->column_span) : "", html_text(cell->text),
               tag);
    }
    result += "</tr>\n";
  }
  return result + "</table>\n";
}

std::string Table::csv() const {
  std::string result;
  for (const auto& row : cells_by_row(*this)) {
    std::string line;
    for (int column = 0; column < columns; ++column) {
      if (column > 0) line += ',';
      if (const auto cell = row.find(column); cell != row.end()) line += csv_field(cell->second->text);
    }
    // Readers skip an empty line.
    result += (line.empty() ? "\"\"" : line) + "\r\n";
  }
  return result;
}

}  // namespace sampan
