#include "vision/ocr/table_reader.h"

#include <algorithm>
#include <cmath>

#include "ops/detection/overlap.h"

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

/// The level box around `count` numbers, x and y in turn.
template <class Number>
std::array<float, 4> bounds(int64_t count, const Number& number) {
  std::array<float, 4> box{HUGE_VALF, HUGE_VALF, -HUGE_VALF, -HUGE_VALF};
  for (int64_t i = 0; i < count; ++i) {
    const auto value = static_cast<float>(number(i));
    box[i % 2] = std::min(box[i % 2], value);
    box[i % 2 + 2] = std::max(box[i % 2 + 2], value);
  }
  return box;
}

std::array<float, 4> bounds(const TextLine& line) {
  return bounds(8, [&](int64_t i) { return i % 2 == 0 ? line.box[i / 2].x : line.box[i / 2].y; });
}

bool is_mostly_inside(const TextLine& line, const Box& area) {
  const auto [left, top, right, bottom] = bounds(line);
  const float x = (left + right) / 2, y = (top + bottom) / 2;
  return x >= area.left && x <= area.right && y >= area.top && y <= area.bottom;
}

bool is_table(const std::string& label) { return label == "table" || label == "Table"; }

}  // namespace

void fill_cells(Table& table, std::span<const TextLine> lines) {
  for (const TextLine& line : lines) {
    if (line.text.empty() || table.cells.empty()) continue;
    const std::array<float, 4> own = bounds(line);
    const auto misfit = [&](const TableCell& cell) {
      const float box[] = {cell.box.left, cell.box.top, cell.box.right, cell.box.bottom};
      const float first = std::abs(box[0] - own[0]) + std::abs(box[1] - own[1]);
      const float last = std::abs(box[2] - own[2]) + std::abs(box[3] - own[3]);
      return std::pair(-std::max(0.f, box_overlap(box, own.data(), 0)), first + last + std::min(first, last));
    };
    std::string& text = std::ranges::min_element(table.cells, {}, misfit)->text;
    if (!text.empty() && !text.ends_with(' ') && !line.text.starts_with(' ')) text += ' ';
    text += line.text;
  }
}

TableReader TableReader::load(const OcrModels& models, const Options& options) {
  constexpr int64_t any = Shape::dynamic;
  Network network = read_picture_network(models.table, "a model of table structure", {any, any, any});
  require<ModelError>(network.outputs.size() == 2 && output_shape(network, 1).rank() == 3,
                      "{} is not a model of table structure: it does not give boxes and tokens",
                      models.table.string());
  const int64_t classes = output_shape(network, 1)[2];
  Recipe recipe = read_recipe(Settings(Yaml::parse(usual_settings)));
  Decoding decoding{usual_tokens()};
  bool merges = true;
  use_settings(models.table, [&](const Settings& settings) {
    settings.require_postprocess("name", "TableLabelDecode");
    const std::string_view name = settings.model_name();
    require<UnsupportedError>(!name.starts_with("SLANeXt"),
                              "{} gives no boxes for its cells; use SLANet_plus", name);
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

Table TableReader::structure(const Image& page, Point corner, Size size, const RunOptions& options) const {
  const Prepared prepared = preparation_.apply(page.part(corner, size), &model_.pool());
  const std::vector<Tensor> outputs = model_.run(prepared.inputs, options);
  const Tensor &boxes = outputs[0], &scores = outputs[1];
  const int64_t steps = boxes.shape()[1], numbers = boxes.shape()[2],
                classes = std::ssize(decoding_.tokens) + 2;
  require<ModelError>(
      boxes.shape()[0] == 1 && (numbers == 4 || numbers == 8) && scores.shape() == Shape{1, steps, classes},
      "the table model gave {} and {}, not boxes and {} classes", boxes.shape(), scores.shape(), classes);
  const double sides[] = {1. * size.width, 1. * size.height}, origin[] = {1. * corner.x, 1. * corner.y};
  const double ratio = std::min(prepared.padded.width / sides[0], prepared.padded.height / sides[1]);
  const double padded[] = {prepared.padded.width / ratio, prepared.padded.height / ratio};
  const double* const unit = decoding_.counts_padding ? padded : sides;
  std::vector<TableToken> tokens;
  for (int64_t step = 0; step < steps; ++step) {
    const float *row = scores.data<float>() + step * classes, *shares = boxes.data<float>() + step * numbers;
    const int64_t best = std::max_element(row, row + classes) - row;
    if (best == classes - 1 && step > 0) break;
    if (best == 0 || best == classes - 1) continue;
    const auto [left, top, right, bottom] = bounds(numbers, [&](int64_t i) {
      return origin[i % 2] + std::max(0., std::min(sides[i % 2], std::trunc(shares[i] * unit[i % 2])));
    });
    tokens.push_back({decoding_.tokens[best - 1], {left, top, right, bottom}});
  }
  Table table = build_table(tokens);
  table.box = {static_cast<float>(corner.x), static_cast<float>(corner.y),
               static_cast<float>(corner.x + size.width), static_cast<float>(corner.y + size.height)};
  return table;
}

std::vector<Table> TableReader::read(const Picture& page, const std::vector<TextLine>& lines,
                                     const RunOptions& options) const {
  std::vector<Table> tables;
  const auto add = [&](Point first, Point last) {
    if (last.x <= first.x || last.y <= first.y) return;
    Table table = structure(Image(page), first, {last.x - first.x, last.y - first.y}, options);
    std::vector<TextLine> inside;
    std::ranges::copy_if(lines, std::back_inserter(inside),
                         [&](const TextLine& line) { return is_mostly_inside(line, table.box); });
    fill_cells(table, inside);
    if (!table.cells.empty()) tables.push_back(std::move(table));
  };
  if (!layout_) {
    add({}, {page.width, page.height});
    return tables;
  }
  // A float cannot hold every size of a picture.
  const auto pixel = [&](float x, float y) {
    return Point{std::min(static_cast<int>(x), page.width), std::min(static_cast<int>(y), page.height)};
  };
  for (const Detection& part : layout_->layout(page, options)) {
    if (is_table(part.label)) add(pixel(part.box.left, part.box.top), pixel(part.box.right, part.box.bottom));
  }
  return tables;
}

void TableReader::release_scratch() const {
  model_.release_scratch();
  if (layout_) layout_->release_scratch();
}

}  // namespace sampan::vision
