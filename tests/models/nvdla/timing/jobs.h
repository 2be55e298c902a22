#pragma once

#include <cstdint>
#include <random>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"

// Legal jobs on packed int8 cubes, for the timing model's tests.

namespace dlavp::timing::jobs {

/// Stride 1, with the padding that keeps the size. The weights get all the banks that the input leaves.
arch::Job conv(const arch::Config& config, arch::Size input, std::uint32_t kernel, std::uint32_t kernels);
arch::Job image_conv(const arch::Config& config, arch::Size input, std::uint32_t kernel, std::uint32_t kernels);
arch::Job sdp(const arch::Config& config, arch::Size size);
arch::Job pool(const arch::Config& config, arch::Size input, std::uint32_t kernel, std::uint32_t stride,
               std::uint32_t padding = 0);
arch::Job cdp(const arch::Config& config, arch::Size size);

/// Makes a stage add an operand from memory.
void add_operand(const arch::Config& config, arch::Job& job, arch::SdpStage arch::Sdp::*stage, bool per_element,
                 std::uint32_t bytes);
/// Sends SDP's results to PDP.
void fuse_pool(const arch::Config& config, arch::Job& job, std::uint32_t kernel, std::uint32_t stride);

class Generator {
public:
    explicit Generator(unsigned seed) : engine_(seed) {}

    std::uint32_t between(std::uint32_t least, std::uint32_t most) { return least + engine_() % (most - least + 1); }
    /// A preset, or a configuration that has no RTL.
    arch::Config config();
    arch::Job job(const arch::Config& config);

private:
    arch::Job attempt(const arch::Config& config);

    std::mt19937 engine_;
};

}  // namespace dlavp::timing::jobs
