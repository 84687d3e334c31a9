#include "vision/ocr/table_reader.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "vision/ocr/table.h"
#include "vision/ocr/table_grid.h"

namespace sampan::vision {
namespace {

/// For the exports that came with no settings.
constexpr std::string_view usual_settings = R"(
PreProcess:
  transform_ops:
  - DecodeImage: {img_mode: BGR}
  - ResizeTableImage: {max_len: 488}
  - NormalizeImage:
  - PaddingTableImage: {size: 488}
)";

std::vector<std::string> usual_tokens() {
  std::vector<std::string> tokens{"<thead>", "</thead>", "<tbody>", "</tbody>", "<tr>",
                                  "</tr>",   "<td>",     "<td",     ">",        "</td>"};
  for (const char* span : {"colspan", "rowspan"}) {
    for (int count = 2; count <= 20; ++count) tokens.push_back(text(" {}=\"{}\"", span, count));
  }
  return tokens;
}

bool is_table(const std::string& label) { return label == "table" || label == "Table"; }

}  // namespace

TableReader TableReader::load(const OcrModels& models, const Options& options) {
  constexpr int64_t any = Shape::dynamic;
  Network network = read_picture_network(models.table, "a model of table structure", {any, any, any});
  require<ModelError>(network.outputs.size() == 2 && output_shape(network, 1).rank() == 3,
                      "{} is not a model of table structure: it does not give boxes and tokens",
                      models.table.string());
  const int64_t classes = output_shape(network, 1)[2];
  Recipe recipe = read_recipe(Settings(Yaml::parse(usual_settings)));
  Decoding decoding{usual_tokens()};
  // Whether a cell with no span is one token, "<td></td>", in place of two.
  bool merges = true;
  use_settings(models.table, [&](const Settings& settings) {
    settings.require_postprocess("name", "TableLabelDecode");
    const std::string_view name = settings.model_name();
    decoding.has_boxes = !name.starts_with("SLANeXt");
    recipe = read_recipe(settings);
    decoding.counts_padding = !name.empty() && name != "SLANet";
    merges = settings.postprocess()["merge_no_span_structure"].boolean(true);
    const Yaml entries = settings.postprocess()["character_dict"];
    if (entries) decoding.tokens.clear();
    for (const Yaml& entry : entries.items()) decoding.tokens.push_back(entry.literal());
  });
  std::vector<std::string>& tokens = decoding.tokens;
  if (!models.table_dictionary.empty()) tokens = read_lines(models.table_dictionary);
  if (merges && std::ranges::count(tokens, "<td></td>") == 0) tokens.emplace_back("<td></td>");
  if (merges) std::erase(tokens, "<td>");
  require<ModelError>(may_equal(classes, std::ssize(tokens) + 2),
                      "{} needs a dictionary of {} tokens, not {}: name the one that it was trained with",
                      models.table.string(), classes - 2, tokens.size());
  std::optional<Detector> layout;
  if (!models.layout.empty()) {
    layout = Detector::load({models.layout}, options);
    require<ModelError>(std::ranges::any_of(layout->labels(), is_table),
                        "{} is not a layout model that finds tables: it has no label \"table\"",
                        models.layout.string());
  }
  Preparation preparation(std::move(recipe), network.inputs);
  return {std::move(preparation), PictureModel(std::move(network), options), std::move(decoding),
          std::move(layout)};
}

std::pair<Table, bool> TableReader::cells_at_once(const Image& page, const Box& area,
                                                  const RunOptions& options) const {
  const auto [corner, size] = whole_pixels(area, page.size());
  if (size.width <= 0 || size.height <= 0) return {{area}, true};
  const Prepared prepared = preparation_.apply(page.part(corner, size), &model_.pool());
  const std::vector<Tensor> outputs = model_.run(prepared.inputs, options);
  const Tensor &boxes = outputs[0], &scores = outputs[1];
  const int64_t steps = boxes.shape()[1], numbers = boxes.shape()[2],
                classes = std::ssize(decoding_.tokens) + 2;
  require<ModelError>(
      boxes.shape()[0] == 1 && (numbers == 4 || numbers == 8) && scores.shape() == Shape{1, steps, classes},
      "the table model gave {} and {}, not boxes and {} classes", boxes.shape(), scores.shape(), classes);
  const double ratio =
      std::min(1. * prepared.padded.width / size.width, 1. * prepared.padded.height / size.height);
  const Vector unit = decoding_.counts_padding
                          ? Vector{prepared.padded.width / ratio, prepared.padded.height / ratio}
                          : Vector{1. * size.width, 1. * size.height};
  std::vector<TableToken> tokens;
  bool has_ended = false;
  for (int64_t step = 0; step < steps && !has_ended; ++step) {
    const float *row = scores.data<float>() + step * classes, *shares = boxes.data<float>() + step * numbers;
    const int64_t best = std::max_element(row, row + classes) - row;
    has_ended = best == classes - 1 && step > 0;
    if (best == 0 || best == classes - 1) continue;
    std::vector<Point> points;
    for (int64_t i = 0; i < numbers; i += 2) {
      points.push_back({corner.x + std::clamp(convert<int>(shares[i] * unit.x), 0, size.width),
                        corner.y + std::clamp(convert<int>(shares[i + 1] * unit.y), 0, size.height)});
    }
    tokens.push_back({decoding_.tokens[best - 1], bounds(points)});
  }
  Table table = build_table(tokens);
  table.box = bounds(std::array{corner, Point{corner.x + size.width, corner.y + size.height}});
  return {std::move(table), has_ended};
}

Table TableReader::cells(const Image& page, const Box& area, std::span<const Words> words,
                         const RunOptions& options) const {
  // SLANet sees 488 pixels. Past about 30 rows its boxes drift into the next row, and after 500 tokens it
  // stops. A table that stops within a few rows is no better off in halves.
  constexpr int most_rows = 32, most_rows_if_stopped = 7;
  auto [whole, has_ended] = cells_at_once(page, area, options);
  if (!decoding_.has_boxes) place_cells(whole, page, words);
  if (whole.rows <= (has_ended ? most_rows : most_rows_if_stopped)) return std::move(whole);
  // Both halves get the rule between them, and so must be well over that high to be smaller than the whole.
  constexpr float overlap = 3;
  if (area.bottom - area.top < 8 * overlap) return std::move(whole);
  const std::optional<float> cut = cut_between_rows(page, area, words);
  if (!cut) return std::move(whole);
  const auto half = [&](Box part, float Box::*edge, float beyond) {
    part.*edge = *cut;
    std::vector<Words> inside;
    for (const Words& some : words) {
      if (lies_within(part, some.box)) inside.push_back(some);
    }
    part.*edge += beyond;
    return cells(page, part, inside, options);
  };
  Table upper = half(area, &Box::bottom, overlap), lower = half(area, &Box::top, -overlap);
  if (has_ended && upper.columns != lower.columns) return std::move(whole);
  const int row = upper.rows;
  append_rows(upper, std::move(lower));
  join_across(upper, row, page, *cut);
  return upper;
}

std::vector<Table> TableReader::read(const Image& page, std::span<const TextLine> lines, ReadPiece read_piece,
                                     const RunOptions& options) const {
  std::vector<Table> tables;
  const auto add = [&](const Box& area) {
    const std::vector<Words> inside = words_within(area, page, lines, read_piece);
    Table table = cells(page, area, inside, options);
    fill_cells(table, inside);
    if (!table.cells.empty()) tables.push_back(std::move(table));
  };
  if (!layout_) {
    add({0, 0, static_cast<float>(page.width()), static_cast<float>(page.height())});
    return tables;
  }
  for (const Detection& part : layout_->layout(page.picture(), options)) {
    if (is_table(part.label)) add(part.box);
  }
  return tables;
}

void TableReader::release_scratch() const {
  model_.release_scratch();
  if (layout_) layout_->release_scratch();
}

}  // namespace sampan::vision
