// From a page and its lines to its tables.
#pragma once

#include <sampan/ocr.h>
#include <sampan/tasks.h>

#include "vision/ocr/table_text.h"
#include "vision/picture_model.h"
#include "vision/preparation.h"

namespace sampan::vision {

/// Finds the cells of tables with SLANet or SLANeXt.
class TableReader {
 public:
  static TableReader load(const OcrModels& models, const Options& options);

  /// The tables on a page, filled with its `lines`.
  std::vector<Table> read(const Image& page, std::span<const TextLine> lines, ReadPiece read_piece,
                          const RunOptions& options) const;

  void release_scratch() const;

 private:
  struct Decoding {
    /// Class i is `tokens[i - 1]`; class 0 begins a table, and the last ends it.
    std::vector<std::string> tokens{};
    /// Whether boxes are in shares of the padded input, not of the picture.
    bool counts_padding = false;
    /// SLANeXt was not trained to give boxes.
    bool has_boxes = true;
  };

  TableReader(Preparation preparation, PictureModel model, Decoding decoding, std::optional<Detector> layout)
      : preparation_(std::move(preparation)),
        model_(std::move(model)),
        decoding_(std::move(decoding)),
        layout_(std::move(layout)) {}

  /// The empty cells in `area` from one run of the model, and whether it came to the table's end.
  std::pair<Table, bool> cells_at_once(const Image& page, const Box& area, const RunOptions& options) const;
  /// The same for a table of any length. `words` are those in `area`, and show where it can be cut.
  Table cells(const Image& page, const Box& area, std::span<const Words> words,
              const RunOptions& options) const;

  Preparation preparation_;
  PictureModel model_;
  Decoding decoding_;
  std::optional<Detector> layout_;
};

}  // namespace sampan::vision
