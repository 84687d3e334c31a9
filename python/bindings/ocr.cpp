#include <sampan/ocr.h>

#include "formats/settings.h"
#include "pictures.h"

namespace sampan::python {
namespace {

/// `paths` has the names of OcrModels' fields.
Ocr load_ocr(const nb::dict& paths, const Options& options) {
  const auto path = [&](const char* name) {
    return paths.contains(name) ? to_path(paths[name]) : std::filesystem::path();
  };
  const OcrModels models{path("det"),         path("rec"),    path("cls"),   path("dictionary"),
                         path("orientation"), path("unwarp"), path("table"), path("table_dictionary"),
                         path("layout")};
  const WithoutGil unlocked;
  return Ocr::load(models, options);
}

/// For each line, a tuple of its text, its score and its corners.
nb::list to_list(const std::vector<TextLine>& lines) {
  nb::list result;
  for (const TextLine& line : lines) {
    result.append(nb::make_tuple(to_str(line.text), line.score, to_tuple(line.box)));
  }
  return result;
}

nb::list read(const Ocr& ocr, const Pixels& rgb) {
  return to_list(on_picture(rgb, std::bind_front(&Ocr::read, &ocr)));
}

/// The fields of `sampan.Page`, with None for pixels that are the caller's.
nb::tuple read_page(const Ocr& ocr, const Pixels& rgb) {
  const Page page = on_picture(rgb, std::bind_front(&Ocr::read_page, &ocr));
  nb::list tables;
  for (const Table& table : page.tables) {
    nb::list cells;
    for (const auto& [text, row, column, row_span, column_span, is_header, box] : table.cells) {
      cells.append(
          nb::make_tuple(to_str(text), row, column, row_span, column_span, is_header, to_tuple(box)));
    }
    tables.append(nb::make_tuple(to_tuple(table.box), table.rows, table.columns, cells, to_str(table.html()),
                                 to_str(table.csv())));
  }
  const Picture& seen = page.picture;
  const nb::object pixels =
      seen.owner ? to_array(Tensor::borrow(DType::u8, {seen.height, seen.width, 3}, seen.pixels, seen.owner))
                 : nb::none();
  return nb::make_tuple(pixels, page.rotation, to_list(page.lines), tables);
}

}  // namespace

void bind_ocr(nb::module_& module) {
  nb::class_<Ocr>(module, "Ocr")
      .def("read", read)
      .def("read_page", read_page)
      .def("release_scratch", release_scratch<Ocr>);
  module.def("load_ocr", load_ocr);
  module.attr("max_pixels") = Picture::max_pixels;
  nb::list names;
  for (const std::string_view name : formats::settings_names) names.append(nb::str(name.data(), name.size()));
  module.attr("settings_names") = nb::tuple(names);
}

}  // namespace sampan::python
