// What PaddleX does with a detector's boxes, mostly for the parts of a page, and their order of reading.
#pragma once

#include "vision/tasks/boxes.h"
#include "vision/tasks/per_class.h"

namespace sampan::vision {

/// Drops each that a better one overlaps by 60%, or by 98% if their classes differ.
void drop_duplicates(std::vector<Found>& best_first);

/// A layout model often takes a whole scanned page for an "image" too.
void drop_whole_page(std::vector<Found>& parts, const std::vector<std::string>& labels, Size page);

/// Which stays when nine tenths of one part lie in another.
enum class Nesting : uint8_t { both, outer, inner };

/// A class's `outer` drops the parts within its own, and its `inner` the parts around its own. Only a
/// "formula" can hold a "formula".
void drop_nested(std::vector<Found>& parts, const std::vector<std::string>& labels,
                 const PerClass<Nesting>& rule);

/// The last step of PP-DocLayoutV2 and V3, on parts in reading order: it drops slivers, "reference" blocks,
/// formulas within a line, and the smaller of two parts that share over 70% of it.
void drop_overlapping(std::vector<Found>& parts, const std::vector<std::string>& labels);

/// From the top down, but a column to its end before the one on its right.
void sort_for_reading(std::vector<Found>& parts);

}  // namespace sampan::vision
