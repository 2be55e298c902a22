#include "dlavp/compiler/quantise/lower/winograd.h"

#include <array>
#include <cmath>

namespace dlavp::compiler {
namespace {

std::array<double, 4> transform_taps(double first, double middle, double last) {
    return {first, (first + middle + last) / 2, (first - middle + last) / 2, last};
}

}  // namespace

std::shared_ptr<const Tensor> array_weights(const net::Convolution& convolution, std::uint32_t winograd_shift) {
    if (!convolution.winograd) return convolution.weights;
    const Tensor& weights = *convolution.weights;
    const double gain = std::ldexp(1.0, static_cast<int>(winograd_shift));
    Tensor transformed{{weights.shape[0], weights.shape[1], winograd_kernel.y, winograd_kernel.x}, {}};
    transformed.values.reserve(static_cast<std::size_t>(element_count(transformed.shape)));
    for (std::size_t first = 0; first < weights.values.size(); first += 9) {
        const float* g = &weights.values[first];
        const std::array columns{transform_taps(g[0], g[3], g[6]), transform_taps(g[1], g[4], g[7]),
                                 transform_taps(g[2], g[5], g[8])};
        for (std::size_t row = 0; row < winograd_kernel.y; ++row) {
            for (const double tap : transform_taps(columns[0][row], columns[1][row], columns[2][row])) {
                transformed.values.push_back(static_cast<float>(tap * gain));
            }
        }
    }
    return std::make_shared<const Tensor>(std::move(transformed));
}

}  // namespace dlavp::compiler
