// What the translations of ops on sequences and on batches of boxes share.
#pragma once

#include "formats/translate.h"
#include "ops/sequence/offsets.h"

namespace sampan::formats {

/// The offsets that group an input's rows: its innermost level of LoD.
inline Value row_offsets(const Site& op, std::string_view name, int item = 0) {
  const Values levels = op.lod(name, item);
  require(!levels.empty(), "input {} has no sequence offsets (LoD)", name);
  return levels.back();
}

/// The offsets of each image's boxes: from the argument `counts` if there is one, else from their LoD.
inline Value box_offsets(const Site& op, std::string_view boxes) {
  return op.has("counts") ? offsets_of(op.input("counts")) : row_offsets(op, boxes);
}

}  // namespace sampan::formats
