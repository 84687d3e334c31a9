#pragma once

#include <sampan/model.h>
#include <sampan/picture.h>

#include <array>

namespace sampan {

/// Where PaddleOCR's models are. Each is a folder, or a graph file with its weights beside it.
struct OcrModels {
  /// Finds the lines.
  std::filesystem::path det{};
  /// Reads a line.
  std::filesystem::path rec{};
  /// If given, tells which lines are upside down.
  std::filesystem::path cls{};
  /// The recognizer's characters, one a line, in UTF-8. Needed unless its inference.yml lists them.
  std::filesystem::path dictionary{};
  /// If given, tells whether the page lies on its side or upside down: PP-LCNet_x1_0_doc_ori.
  std::filesystem::path orientation{};
  /// If given, flattens a page that is bent or seen at an angle: UVDoc.
  std::filesystem::path unwarp{};
  /// If given, finds the rows and cells of a table: SLANet, SLANet_plus or SLANeXt.
  std::filesystem::path table{};
  /// The table model's tokens, one a line. Needed if it has no inference.yml and they are not the usual 48.
  std::filesystem::path table_dictionary{};
  /// Finds the tables on a page. Without it, `table` takes the whole picture for one.
  std::filesystem::path layout{};
};

struct TextLine {
  /// UTF-8. Empty if nothing could be read where the detector saw a line.
  std::string text;
  /// The mean probability of the characters.
  float score = 0;
  /// The corners, clockwise from the top left.
  std::array<Point, 4> box{};
};

struct TableCell {
  /// Its lines, joined by spaces.
  std::string text;
  /// Its top left place in the table, counted from 0, and how many rows and columns it spans.
  int row = 0, column = 0, row_span = 1, column_span = 1;
  bool is_header = false;
  Box box{};
};

struct SAMPAN_API Table {
  Box box{};
  int rows = 0, columns = 0;
  /// Row by row.
  std::vector<TableCell> cells{};

  /// A `<table>` element. Whatever the cells hold stays text.
  std::string html() const;
  /// By RFC 4180, with a spanning cell's text in its first place. Text that a spreadsheet would take for a
  /// formula gets an apostrophe before it.
  std::string csv() const;
};

struct Page {
  /// What the boxes refer to: the picture, once it has been turned and unwarped. If it needed neither, these
  /// are the caller's pixels.
  Picture picture{};
  /// The degrees by which the picture was turned anticlockwise: 0, 90, 180 or 270.
  int rotation = 0;
  std::vector<TextLine> lines{};
  std::vector<Table> tables{};
};

/// Finds and reads lines of text. Copies share the models, and any number of threads may read at once.
class SAMPAN_API Ocr {
 public:
  /// `options` apply to each of the models.
  static Ocr load(const OcrModels& models, const Options& options = {});

  /// The lines from top to bottom, and within a row from left to right.
  std::vector<TextLine> read(const Picture& picture, const RunOptions& options = {}) const;
  /// The lines, with the corrected picture and the tables.
  Page read_page(const Picture& picture, const RunOptions& options = {}) const;

  /// Frees the scratch memory that is kept between pictures.
  void release_scratch() const;

 private:
  struct Stages;
  explicit Ocr(std::shared_ptr<const Stages> stages) : stages_(std::move(stages)) {}

  std::shared_ptr<const Stages> stages_;
};

}  // namespace sampan
