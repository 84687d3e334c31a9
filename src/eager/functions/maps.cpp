#include "eager/functions/maps.h"

#include <algorithm>
#include <cctype>

#include "ops/tensor/views.h"

namespace sampan::eager {

Layout::Layout(const Argument& data_format, Value x) {
  constexpr std::string_view first[] = {"NC", "NCL", "NCW", "NCHW", "NCDHW"},
                             last[] = {"NLC", "NWC", "NHWC", "NDHWC"};
  is_channels_last_ = std::count(std::begin(last), std::end(last), data_format.word) > 0;
  require(is_channels_last_ || std::count(std::begin(first), std::end(first), data_format.word) > 0,
          "'data_format' must be such as NCHW or NHWC, not '{}'", data_format.word);
  require(x.rank() >= 2, "{} has no channels", x.type());
}

Value Layout::enter(Value x) const { return is_channels_last_ ? x : channels_last(x); }
Value Layout::leave(Value y) const { return is_channels_last_ ? y : channels_first(y); }

Window window_of(const Layout& layout, const Ints& strides, const Argument& padding, const Ints& dilations) {
  const size_t axes = strides.size();
  std::string word(padding.word);
  for (char& letter : word) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  require(word.empty() || word == "SAME" || word == "VALID",
          "'padding' must be numbers, SAME or VALID, not '{}'", padding.word);
  Ints amounts = word.empty() ? padding.ints : Ints{0};
  if (amounts.size() == 2 * axes + 4) {
    const auto spatial = amounts.begin() + (layout.is_channels_last() ? 2 : 4);
    const Ints inner(spatial, spatial + static_cast<int>(2 * axes));
    require(std::count(amounts.begin(), amounts.end(), 0) == std::count(inner.begin(), inner.end(), 0) + 4,
            "the batch and the channels cannot be padded, as {} asks", amounts);
    amounts = inner;
  }
  require(amounts.size() == 1 || amounts.size() == axes || amounts.size() == 2 * axes,
          "'padding' must have 1, {} or {} numbers, not {}", axes, 2 * axes, amounts);
  Window window(axes);
  for (size_t axis = 0; axis < axes; ++axis) {
    const auto amount = [&](size_t side) {
      return amounts[amounts.size() == 2 * axes ? 2 * axis + side : axis % amounts.size()];
    };
    // Under SAME, Paddle drops the dilation.
    window[axis] = {strides[axis], dilations.empty() || word == "SAME" ? 1 : dilations[axis], amount(0),
                    amount(1), word == "SAME"};
  }
  return window;
}

}  // namespace sampan::eager
