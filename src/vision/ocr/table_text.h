// Where a page's lines of text lie in a table.
#pragma once

#include <sampan/ocr.h>

#include <optional>
#include <span>

#include "vision/image.h"

namespace sampan::vision {

/// Reads a level piece of a line.
using ReadPiece = FunctionRef<std::string(const Image& piece)>;

/// A line of text, or a piece of one, that lies in one cell.
struct Words {
  Box box;
  std::string text;
};

inline int brightness(const uint8_t* pixel) { return (pixel[0] + pixel[1] + pixel[2]) / channels; }

/// Whether the centre of `box` lies in `area`.
bool lies_within(const Box& area, const Box& box);

/// The texts of the `lines` in `area`, in their order. A detector joins texts that come close to a rule
/// between them, so a line that crosses a rule is cut there, and its pieces are read anew.
std::vector<Words> words_within(const Box& area, const Image& page, std::span<const TextLine> lines,
                                ReadPiece read);

/// Gives each text to the cell that it overlaps most, or else to the nearest.
void fill_cells(Table& table, const std::vector<Words>& all);

}  // namespace sampan::vision
