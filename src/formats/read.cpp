// Finding a model's files, and reading them into a network.
#include "formats/read.h"

#include <algorithm>

#include "core/trimmed.h"
#include "core/utf8.h"
#include "formats/archive.h"
#include "formats/import/importer.h"
#include "formats/native/native.h"
#include "formats/parse/parse.h"

namespace sampan::formats {
namespace {

namespace fs = std::filesystem;

/// Whether a file is a graph and not one of the JSON settings that lie beside models.
bool is_pir(const Files& files, const fs::path& path) {
  if (files.is_file(fs::path(path).replace_extension(".pdiparams"))) return true;
  try {
    return as_text(files.open(path).bytes()).find("\"base_code\"") != std::string_view::npos;
  } catch (const ModelError&) {
    return false;
  }
}

fs::path find_graph(const Files& files, const fs::path& folder) {
  for (const char* name : {"inference.json", "inference.pdmodel", "model.json", "model.pdmodel",
                           "__model__.json", "__model__", "model"}) {
    const fs::path path = folder / name;
    if (files.is_file(path) && (path.filename() != "model.json" || is_pir(files, path))) return path;
  }

  const std::vector<fs::path> listed = files.list(folder);
  for (const std::string_view extension : {".json", ".pdmodel", ".nb", ".sampan"}) {
    std::vector<fs::path> graphs;
    std::ranges::copy_if(listed, std::back_inserter(graphs), [&](const fs::path& path) {
      return path.extension() == extension && (extension != ".json" || is_pir(files, path));
    });
    if (graphs.empty()) continue;
    if (graphs.size() > 1) {
      fail<ModelError>("the folder holds several models, such as {} and {}: name the file of one",
                       shown(graphs[0].filename().string()), shown(graphs[1].filename().string()));
    }
    return graphs[0];
  }
  const bool is_checkpoint =
      std::ranges::any_of(listed, [](const fs::path& path) { return path.extension() == ".pdparams"; });
  fail<ModelError>("the folder holds no model (*.json, *.pdmodel, __model__, *.nb or *.sampan){}",
                   is_checkpoint ? "; a .pdparams file is a training checkpoint, to be exported first" : "");
}

/// Null if the model needs no file of weights.
const Variable* first_missing_weight(const Program& program) {
  if (program.is_lite) return nullptr;
  const auto found = std::ranges::find(program.variables, true, &Variable::stored);
  return found == program.variables.end() ? nullptr : &*found;
}

void load_weights(Program& program, const Files& files, const fs::path& graph) {
  const Variable* first = first_missing_weight(program);
  if (!first) return;
  const fs::path folder = graph.parent_path();
  const fs::path twin = fs::path(graph).replace_extension(".pdiparams");
  for (const fs::path& path : {twin, fs::path(graph).replace_extension(".params"), folder / "__params__",
                               folder / "params", folder / "weights"}) {
    if (!files.is_file(path)) continue;
    try {
      return load_combined_weights(program, files.open(path));
    } catch (...) {
      rethrow_at(escaped(path.string()), Phase::load);
    }
  }
  const bool has_separate_files = std::ranges::any_of(program.variables, [&](const Variable& variable) {
    return variable.stored && (!stays_inside_folder(variable.name) || files.is_file(folder / variable.name));
  });
  require<ModelError>(
      has_separate_files,
      "{}: the weights are missing: there is no {}, and no file for each weight such as \"{}\"",
      escaped(graph.string()), graph.has_extension() ? shown(twin.filename().string()) : "__params__",
      shown(first->name));
  load_separate_weights(program, files, folder);
}

/// Calls `step`, and begins its errors with `place`.
template <class Step>
auto at(const std::string& place, const Step& step) try {
  return step();
} catch (...) {
  rethrow_at(place, Phase::load);
}

/// `add_weights` is called if the format is one of Paddle's.
Network read_graph(const Source& file, const std::string& place, bool with_offsets,
                   FunctionRef<void(Program&)> add_weights) {
  if (native::is_native(file.bytes())) {
    return at(place, [&] {
      if constexpr (!trimmed::keeps("sampan_reader")) trimmed::refuse("\n  the reader of .sampan files");
      return native::read(file);
    });
  }
  Program program = at(place, [&] { return parse(file); });
  if constexpr (!trimmed::keeps("importer")) trimmed::refuse("\n  the importer");
  add_weights(program);
  return at(place, [&] { return import_program(program, with_offsets); });
}

Network read_files(const Files& files, bool with_offsets) {
  const fs::path graph = locate(files);
  const std::string place = escaped(graph.string());
  const Source file = at(place, [&] { return files.open(graph); });
  Network network =
      read_graph(file, place, with_offsets, [&](Program& program) { load_weights(program, files, graph); });
  network.source = shown(graph.filename().string());
  return network;
}

}  // namespace

fs::path locate(const Files& files) try {
  const fs::path& path = files.start();
  require<ModelError>(path.string().find('\0') == std::string::npos, "the path holds a NUL character");
  if (files.is_folder(path)) return find_graph(files, path);
  require<ModelError>(path.extension() != ".pdparams",
                      "this is a training checkpoint, which holds no graph: export the model first");
  const bool is_weights = path.extension() == ".pdiparams";
  if (files.is_file(path) && !is_weights) return path;
  for (const char* extension : {".json", ".pdmodel"}) {
    fs::path graph =
        is_weights ? fs::path(path).replace_extension(extension) : fs::path(path).concat(extension);
    if (files.is_file(graph)) return graph;
  }
  fail<ModelError>(files.is_file(path)
                       ? "this file holds weights, and the graph (.json or .pdmodel) is missing"
                       : "there is no such file or folder");
} catch (...) {
  rethrow_at(escaped(files.start().string()), Phase::load);
}

Network read(const fs::path& path, bool with_offsets) { return read_files(Files(path), with_offsets); }

Network read(std::span<const std::byte> graph, std::span<const std::byte> weights, bool with_offsets) {
  const std::string place = "the model in memory";
  if (is_archive(graph)) {
    require(weights.empty(), "a .tar archive holds its own weights: give no others");
    return read_files(Files(place, Source(graph)), with_offsets);
  }
  const Source file(graph);
  at(place, [&] { file.refuse_lfs_pointer(); });
  require(weights.empty() || !native::is_native(graph),
          "a .sampan file holds its own weights: give no others");
  Network network = read_graph(file, place, with_offsets, [&](Program& program) {
    if (!first_missing_weight(program)) return;
    at("the weights in memory", [&] {
      require<ModelError>(!weights.empty(), "they are missing, and the graph needs them");
      const Source combined(weights);
      combined.refuse_lfs_pointer();
      load_combined_weights(program, combined);
    });
  });
  network.source = place;
  return network;
}

}  // namespace sampan::formats
