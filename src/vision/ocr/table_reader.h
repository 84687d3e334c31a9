#pragma once

#include <sampan/ocr.h>
#include <sampan/tasks.h>

#include "vision/picture_model.h"
#include "vision/preparation.h"

namespace sampan::vision {

/// A piece of HTML as SLANet writes it, such as `<tr>`, `<td` or ` colspan="2"`. One that opens a cell has
/// its box.
struct TableToken {
  std::string_view text;
  Box box{};
};

/// Places the cells as a browser would. Tokens that make no sense where they are are skipped.
Table build_table(std::span<const TableToken> tokens);

/// Gives each line to the cell that it overlaps most, or else to the nearest.
void fill_cells(Table& table, std::span<const TextLine> lines);

/// Finds the cells of tables with SLANet.
class TableReader {
 public:
  static TableReader load(const OcrModels& models, const Options& options);

  /// The tables on a page, filled with its `lines`.
  std::vector<Table> read(const Picture& page, const std::vector<TextLine>& lines,
                          const RunOptions& options) const;

  void release_scratch() const;

 private:
  struct Decoding {
    /// Class i is `tokens[i - 1]`; class 0 begins a table, and the last ends it.
    std::vector<std::string> tokens{};
    /// Whether boxes are in shares of the padded input, not of the picture.
    bool counts_padding = false;
  };

  TableReader(Preparation preparation, PictureModel model, Decoding decoding, std::optional<Detector> layout)
      : preparation_(std::move(preparation)),
        model_(std::move(model)),
        decoding_(std::move(decoding)),
        layout_(std::move(layout)) {}

  Table structure(const Image& page, Point corner, Size size, const RunOptions& options) const;

  Preparation preparation_;
  PictureModel model_;
  Decoding decoding_;
  std::optional<Detector> layout_;
};

}  // namespace sampan::vision
