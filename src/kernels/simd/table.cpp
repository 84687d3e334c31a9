// This instruction set's table, which dispatch.cpp chooses at run time.
#include "core/trimmed.h"
#include "kernels/simd/declarations.h"

#define SAMPAN_QUOTED(name) #name
#define SAMPAN_NAME(name) SAMPAN_QUOTED(name)

namespace sampan::kernels::SAMPAN_ISA {

// A trimmed build refuses the ops that would call the others.
using trimmed::keeps;
constexpr bool has_resize = keeps("resize") || keeps("resize_arg_max"), has_gradients = keeps("gradients");
constexpr bool has_bytes = keeps("quantize") || keeps("dequantize") || keeps("quantize_rows") ||
                           keeps("recurrent") || keeps("half_precision");

extern const Kernels table = {
    .name = SAMPAN_NAME(SAMPAN_ISA),
    .lanes = lanes,
    .max_vectors = max_vectors,
    .tile_pixels = {0, tile_pixels(1), tile_pixels(2), tile_pixels(3), tile_pixels(4)},
    .crossed_pixels = {0, crossed_pixels(1), crossed_pixels(2), crossed_pixels(3), crossed_pixels(4)},
    .product = product,
    .add_row_squares = has_crossed ? add_row_squares : nullptr,
    .normalize_crossed = has_crossed ? normalize_crossed : nullptr,
    .prepare_crossed = has_crossed ? prepare_crossed : nullptr,
    .crossed_product = has_crossed ? crossed_product : nullptr,
    .transpose = transpose,
    .depthwise = depthwise,
    .pool = keeps("pool") ? pool : nullptr,
    .winograd_input = winograd_input,
    .winograd_output = winograd_output,
    .winograd_filter = winograd_filter,
    .pass = pass,
    .resample = has_resize ? resample : nullptr,
    .blend = has_resize ? blend : nullptr,
    .copy_pixels = copy_pixels,
    .sum_pixels = sum_pixels,
    .dot_pixels = has_gradients ? dot_pixels : nullptr,
    .fold_channels = fold_channels,
    .softmax = softmax,
    .layer_norm = keeps("layer_norm") ? layer_norm : nullptr,
    .arg_max = keeps("best_class") || has_gradients ? arg_max : nullptr,
    .sum_exp = keeps("best_class") || has_gradients ? sum_exp : nullptr,
    .blend_arg_max = keeps("resize_arg_max") ? blend_arg_max : nullptr,
    .add_moments = has_gradients ? add_moments : nullptr,
    .rescale = has_gradients ? rescale : nullptr,
    .activation_gradient = has_gradients ? activation_gradient : nullptr,
    .integers = has_bytes ? &integers : nullptr,
    .encode = has_bytes ? encode : nullptr,
    .decode = has_bytes ? decode : nullptr,
    .encode_planes = has_bytes ? encode_planes : nullptr,
    .encode_row = has_bytes ? encode_row : nullptr,
    .sparse_vectors = {sparse_vectors(1), sparse_vectors(2)},
    .sparse_product = keeps("sparse") ? sparse_product : nullptr,
    .spin_arithmetic = spin_arithmetic,
};

}  // namespace sampan::kernels::SAMPAN_ISA
