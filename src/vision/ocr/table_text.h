// Where a page's lines of text lie in a table.
#pragma once

#include <sampan/ocr.h>

#include <optional>
#include <span>

#include "vision/image.h"

namespace sampan::vision {

/// Reads a level piece of a line.
using ReadPiece = FunctionRef<std::string(const Image& piece)>;

/// The lines whose centres lie in `area`, in their order.
std::vector<TextLine> lines_within(const Box& area, std::span<const TextLine> lines);

/// The middle of the widest gap between rows of text in the middle third of `area`, if there is a gap.
std::optional<float> gap_between_rows(const Box& area, std::span<const TextLine> lines);

/// Gives each line to the cell that it overlaps most, or else to the nearest. A detector joins texts that
/// come close to a rule between them, so a line that crosses a rule is cut there, and its pieces are read
/// anew.
void fill_cells(Table& table, const Image& page, std::span<const TextLine> lines, ReadPiece read);

}  // namespace sampan::vision
