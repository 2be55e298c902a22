#include <hwy/targets.h>

#include <catch2/catch.hpp>

#include "dlavp/models/nvdla/datapath/ceiling.h"
#include "dlavp/models/nvdla/datapath/datapath.h"
#include "dlavp/models/nvdla/datapath/simd/kernels.h"
#include "dlavp/support/vectors.h"
#include "random_layers.h"

namespace dlavp::testing {
namespace {

/// Highway's targets that this processor has and the datapath has kernels for.
std::vector<std::int64_t> vector_targets() {
    std::vector<std::int64_t> targets;
    for (const std::int64_t target : {HWY_AVX3_DL, HWY_AVX2, HWY_SSE4, HWY_NEON}) {
        if (hwy::SupportedTargets() & target) targets.push_back(target);
    }
    return targets;
}

void require_same_result(const arch::Config& config, const FlatMemory& before, const arch::Job& job) {
    static const std::vector<std::int64_t> targets = vector_targets();
    FlatMemory expected = before;
    expected.offers_pointers = false;
    const datapath::Statistics counts = datapath::Datapath(config, expected, datapath::Kernels::plain).run(job);
    for (const std::int64_t target : targets) {
        limit_vectors(target == HWY_SSE4 ? Vectors::sse4 : target == HWY_AVX2 ? Vectors::avx2 : Vectors::avx512_vnni);
        REQUIRE(std::string(datapath::simd::best_kernels()->instruction_set) == hwy::TargetName(target));
        FlatMemory memory = before;
        const bool same_counts = datapath::Datapath(config, memory).run(job) == counts;
        const bool same_bytes = memory.bytes == expected.bytes;
        CAPTURE(hwy::TargetName(target));
        REQUIRE(same_bytes);
        REQUIRE(same_counts);
    }
    limit_vectors(Vectors::avx512_vnni);
}

void require_same_on_every_target(arch::Pipeline pipeline, arch::Precision precision, std::uint32_t layers) {
    for (std::uint32_t seed = 0; seed < layers; ++seed) {
        const arch::Preset& preset = arch::presets[seed % std::size(arch::presets)];
        const arch::Config config = precision == arch::Precision::int8 ? preset.config : arch::nv_full;
        RandomLayer layer(config, precision, seed);
        const arch::Job job = layer.job(pipeline);
        CAPTURE(seed);
        require_same_result(config, layer.memory, job);
    }
}

void require_same_for_3x3(std::uint32_t layers) {
    for (std::uint32_t seed = 0; seed < layers; ++seed) {
        const arch::Config config = arch::presets[seed % std::size(arch::presets)].config;
        RandomLayer layer(config, arch::Precision::int8, seed);
        const arch::Job job = layer.deep_3x3(32 + seed % 40);
        CAPTURE(seed);
        require_same_result(config, layer.memory, job);
    }
}

}  // namespace

TEST_CASE("vector int8 convolution equals plain on every instruction set") {
    require_same_on_every_target(arch::Pipeline::conv_sdp, arch::Precision::int8, 56);
    require_same_on_every_target(arch::Pipeline::conv_sdp_pdp, arch::Precision::int8, 21);
}

TEST_CASE("vector fp16 Winograd convolution equals plain on every instruction set") {
    for (std::uint32_t seed = 0; seed < 8; ++seed) {
        RandomLayer layer(arch::nv_full, arch::Precision::fp16, seed);
        arch::Job job = layer.winograd();
        job.conv.nan_to_zero = true;
        CAPTURE(seed);
        require_same_result(arch::nv_full, layer.memory, job);
    }
}

TEST_CASE("minimal filtering equals plain convolution") { require_same_for_3x3(3); }

TEST_CASE("the deepest layers do not overflow the vector kernels' sums", "[slow]") {
    const std::uint32_t channels = GENERATE(3640, 3641, 8192);
    RandomLayer layer(arch::nv_small, arch::Precision::int8, 7);
    arch::Job job = layer.deep_3x3(channels);
    job.conv.clip_shift = 24;
    job.sdp.converter = {};
    std::fill(layer.memory.bytes.begin(), layer.memory.bytes.end(), 0x80);
    require_same_result(arch::nv_small, layer.memory, job);
}

TEST_CASE("vector SDP equals plain on every instruction set") {
    require_same_on_every_target(arch::Pipeline::sdp, arch::Precision::int8, 112);
}

TEST_CASE("vector PDP equals plain on every instruction set") {
    require_same_on_every_target(arch::Pipeline::pdp, arch::Precision::int8, 140);
    require_same_on_every_target(arch::Pipeline::sdp_pdp, arch::Precision::int8, 21);
}

TEST_CASE("tabulated CDP equals plain, counters included") {
    require_same_on_every_target(arch::Pipeline::cdp, arch::Precision::int8, 42);
}

TEST_CASE("vector fp16 convolution equals plain on every instruction set") {
    require_same_on_every_target(arch::Pipeline::conv_sdp, arch::Precision::fp16, 5);
}

TEST_CASE("vector kernels equal plain ones on thousands of layers", "[slow]") {
    require_same_on_every_target(arch::Pipeline::conv_sdp, arch::Precision::int8, 1400);
    require_same_for_3x3(140);
    require_same_on_every_target(arch::Pipeline::sdp, arch::Precision::int8, 2800);
    require_same_on_every_target(arch::Pipeline::conv_sdp, arch::Precision::fp16, 200);
}

TEST_CASE("the ceiling is measured on the instruction set that the kernels use", "[slow]") {
    const std::vector<std::int64_t> targets = vector_targets();
    CHECK(std::string(datapath::measure_ceiling().instruction_set) ==
          (targets.empty() ? "none" : hwy::TargetName(targets.front())));
}

}  // namespace dlavp::testing
