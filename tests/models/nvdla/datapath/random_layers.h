#pragma once

#include <initializer_list>
#include <random>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "flat_memory.h"

namespace dlavp::testing {

/// Makes one random layer, with its data in `memory`. Strides have gaps, and values crowd around the types' limits.
class RandomLayer {
public:
    RandomLayer(const arch::Config& config, arch::Precision precision, std::uint32_t seed);

    arch::Job job(arch::Pipeline pipeline);
    /// With an SDP that only passes the sums on.
    arch::Job convolution(bool from_image);
    /// Of stride 1, as most layers of real networks are.
    arch::Job deep_3x3(std::uint32_t channels);
    arch::Job depthwise_3x3(std::uint32_t channels);
    arch::Job winograd();
    /// SDP as compilers use it: a bias and a scale for each channel, perhaps a residual, and many bits to round off.
    arch::Job requantisation();
    /// Fp16 SDP with sums, products and ReLUs, on finite values of every size.
    arch::Job float_scaling();
    /// Stores the same weights again, compressed, and makes the layer use those.
    void compress_weights(arch::Convolution& conv);
    /// Makes the layer pool in strips, if it is wide enough.
    void split_width(arch::Pdp& pdp);
    /// Gives an SDP that reads memory another output precision, and perhaps input precision.
    void mix_precisions(arch::Sdp& sdp);

    FlatMemory memory;

private:
    std::uint32_t between(std::uint32_t least, std::uint32_t most) { return least + random_() % (most - least + 1); }
    bool one_in(std::uint32_t cases) { return random_() % cases == 0; }
    std::int32_t signed_value(unsigned bits);
    /// An element of the layer's precision or, with `operand`, a 16-bit operand.
    std::int16_t element(bool operand = false);
    arch::Location allocate(std::uint64_t bytes);
    arch::Cube cube(arch::Size size, std::uint32_t batches = 1, std::uint32_t atom_bytes = 0);
    arch::Size size();

    void add_image(arch::Convolution& conv);
    void add_weights(arch::Convolution& conv);
    void keep_diagonal(const arch::Convolution& conv);
    arch::Sdp plain_sdp(arch::Size size, std::uint32_t batches);
    void add_arithmetic(arch::Sdp& sdp, std::uint32_t input_bits);
    arch::SdpStage stage(arch::Size size, bool ew);
    arch::Lut lut();
    arch::Pdp pdp(arch::Size input);
    arch::Cdp cdp();
    arch::Rubik rubik();

    arch::Config config_;
    arch::Precision precision_;
    std::mt19937 random_;
    bool with_nans_;
};

}  // namespace dlavp::testing
