#include "kernels/simd/declarations.h"

#define SAMPAN_QUOTED(name) #name
#define SAMPAN_NAME(name) SAMPAN_QUOTED(name)

namespace sampan::kernels::SAMPAN_ISA {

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
    .pool = pool,
    .winograd_input = winograd_input,
    .winograd_output = winograd_output,
    .winograd_filter = winograd_filter,
    .pass = pass,
    .resample = resample,
    .blend = blend,
    .copy_pixels = copy_pixels,
    .sum_pixels = sum_pixels,
    .dot_pixels = dot_pixels,
    .fold_channels = fold_channels,
    .softmax = softmax,
    .layer_norm = layer_norm,
    .arg_max = arg_max,
    .sum_exp = sum_exp,
    .blend_arg_max = blend_arg_max,
    .add_moments = add_moments,
    .rescale = rescale,
    .activation_gradient = activation_gradient,
    .integers = &integers,
    .encode = encode,
    .decode = decode,
    .encode_planes = encode_planes,
    .encode_row = encode_row,
    .sparse_vectors = {sparse_vectors(1), sparse_vectors(2)},
    .sparse_product = sparse_product,
    .spin_arithmetic = spin_arithmetic,
};

}  // namespace sampan::kernels::SAMPAN_ISA
