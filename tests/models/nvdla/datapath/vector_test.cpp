#include <catch2/catch.hpp>
#include <utility>

#include "dlavp/models/nvdla/datapath/ceiling.h"
#include "dlavp/models/nvdla/datapath/datapath.h"
#include "dlavp/models/nvdla/datapath/repetition.h"
#include "dlavp/models/nvdla/datapath/simd/kernels.h"
#include "dlavp/support/vectors.h"
#include "random_layers.h"

namespace dlavp::testing {
namespace {

/// Those that this processor has and the datapath has kernels for.
std::vector<Vectors> vector_targets() {
    std::vector<Vectors> targets;
    const datapath::simd::KernelTable* lesser = nullptr;
    for (const Vectors target : {Vectors::baseline, Vectors::sse4, Vectors::avx2, Vectors::avx512}) {
        limit_vectors(target);
        if (std::exchange(lesser, datapath::simd::best_kernels()) != datapath::simd::best_kernels())
            targets.push_back(target);
    }
    return targets;
}

void require_same_result(const arch::Config& config, const FlatMemory& before, const arch::Job& job) {
    static const std::vector<Vectors> targets = vector_targets();
    FlatMemory expected = before;
    expected.offers_pointers = false;
    const datapath::Statistics counts = datapath::Datapath(config, expected, datapath::Kernels::plain).run(job);
    for (const Vectors target : targets) {
        limit_vectors(target);
        // Given pointers, a convolution reads its operands where they lie.
        for (const bool pointers : {true, false}) {
            if (!pointers && !job.has_conv()) continue;
            FlatMemory memory = before;
            memory.offers_pointers = pointers;
            const bool same_counts = datapath::Datapath(config, memory).run(job) == counts;
            const bool same_bytes = memory.bytes == expected.bytes;
            CAPTURE(target, pointers);
            REQUIRE(same_bytes);
            REQUIRE(same_counts);
        }
        if (!job.has_conv()) continue;
        // With its operands in CBUF, it may store each surface at once.
        FlatMemory memory = before;
        datapath::Datapath core(config, memory);
        core.execute(job, {core.capture_input(job.conv), core.capture_weights(job.conv)});
        const bool same_bytes = memory.bytes == expected.bytes;
        CAPTURE(target);
        REQUIRE(same_bytes);
    }
    limit_vectors(Vectors::avx512);
}

void require_same_on_every_target(arch::Pipeline pipeline, arch::Precision precision, std::uint32_t layers) {
    for (std::uint32_t seed = 0; seed < layers; ++seed) {
        const arch::Preset& preset = arch::presets[seed % std::size(arch::presets)];
        arch::Config config = precision == arch::Precision::int8 ? preset.config : arch::nv_full;
        if (!config.older_design && pipeline == arch::Pipeline::conv_sdp && seed % 3 == 0) {
            config.atomic_c = std::max(config.memory_atom, 8U << seed / 3 % 5);
            config.atomic_k = std::max(config.memory_atom, 8U << seed / 15 % 4);
        }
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

void require_same_for_fp16_winograd(std::uint32_t layers) {
    for (std::uint32_t seed = 0; seed < layers; ++seed) {
        RandomLayer layer(arch::nv_full, arch::Precision::fp16, seed);
        arch::Job job = layer.winograd();
        job.conv.nan_to_zero = true;
        CAPTURE(seed);
        require_same_result(arch::nv_full, layer.memory, job);
    }
}

/// Writes to `changed` before each of three runs.
void require_same_when_repeated(FlatMemory& memory, const std::vector<arch::Job>& jobs, arch::Location changed) {
    const arch::Region changing[] = {{changed, 64}};
    std::vector<datapath::CoreJob> on_cores;
    on_cores.reserve(jobs.size());
    for (const arch::Job& job : jobs) on_cores.push_back({0, job});
    FlatMemory expected = memory;
    datapath::Repetition repetition(arch::nv_small, memory, on_cores, changing);
    for (const int value : {-128, 127, 3}) {
        for (FlatMemory* each : {&expected, &memory})
            each->write(changed, std::vector(64, static_cast<std::uint8_t>(value)));
        repetition.run();
        for (const arch::Job& job : jobs) datapath::Datapath(arch::nv_small, expected).run(job);
        const bool same_bytes = memory.bytes == expected.bytes;
        REQUIRE(same_bytes);
    }
}

}  // namespace

TEST_CASE("vector int8 convolution equals plain on every instruction set") {
    require_same_on_every_target(arch::Pipeline::conv_sdp, arch::Precision::int8, 56);
    require_same_on_every_target(arch::Pipeline::conv_sdp_pdp, arch::Precision::int8, 21);
}

TEST_CASE("vector fp16 Winograd convolution equals plain on every instruction set") {
    require_same_for_fp16_winograd(2);
}

TEST_CASE("vector int8 Winograd convolution equals plain on every instruction set") {
    for (std::uint32_t seed = 0; seed < 24; ++seed) {
        RandomLayer layer(arch::nv_full, arch::Precision::int8, seed);
        const arch::Job job = layer.winograd();
        CAPTURE(seed);
        require_same_result(arch::nv_full, layer.memory, job);
    }
}

TEST_CASE("the estimate of a requantisation never changes a byte") {
    for (std::uint32_t seed = 0; seed < 140; ++seed) {
        const arch::Config config = arch::presets[seed % std::size(arch::presets)].config;
        RandomLayer layer(config, arch::Precision::int8, seed);
        const arch::Job job = layer.requantisation();
        CAPTURE(seed);
        require_same_result(config, layer.memory, job);
    }
}

TEST_CASE("repeated jobs notice every write to their weights") {
    RandomLayer layer(arch::nv_small, arch::Precision::int8, 3);
    const arch::Job conv = layer.deep_3x3(16);
    arch::Job other = layer.job(arch::Pipeline::pdp);
    const bool by_job = GENERATE(true, false);
    if (by_job) other.pdp.output.at = conv.conv.weights.at;
    const arch::Location changed = by_job ? other.pdp.input.at : conv.conv.weights.at;
    require_same_when_repeated(layer.memory, {other, conv}, changed);
}

TEST_CASE("repeated jobs notice every write to SDP's operands") {
    RandomLayer layer(arch::nv_small, arch::Precision::int8, 5);
    arch::Job sdp = layer.requantisation();
    sdp.sdp.bn = {};
    arch::Job other = layer.job(arch::Pipeline::pdp);
    const bool by_job = GENERATE(true, false);
    if (by_job) other.pdp.output.at = sdp.sdp.bs.stream.at;
    const arch::Location changed = by_job ? other.pdp.input.at : sdp.sdp.bs.stream.at;
    require_same_when_repeated(layer.memory, {other, sdp}, changed);
}

TEST_CASE("repeated jobs with constant operands take each new input") {
    for (std::uint32_t seed = 0; seed < 6; ++seed) {
        RandomLayer layer(arch::nv_small, arch::Precision::int8, seed);
        const arch::Job first = layer.requantisation();
        require_same_when_repeated(layer.memory, {first, layer.requantisation()}, first.sdp.input.at);
    }
}

TEST_CASE("vector depthwise convolution equals plain on every instruction set") {
    for (std::uint32_t seed = 0; seed < 36; ++seed) {
        const arch::Config config = seed % 4 == 3 ? arch::nv_large : arch::nv_small;
        RandomLayer layer(config, arch::Precision::int8, seed);
        const arch::Job job = layer.depthwise_3x3(8 * (1 + seed % 3));
        CAPTURE(seed);
        require_same_result(config, layer.memory, job);
    }
}

TEST_CASE("fp16 SDP in the processor's floats equals plain") {
    for (std::uint32_t seed = 0; seed < 120; ++seed) {
        RandomLayer layer(arch::nv_full, arch::Precision::fp16, seed);
        const arch::Job job = layer.float_scaling();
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
    require_same_for_fp16_winograd(24);
    require_same_on_every_target(arch::Pipeline::sdp, arch::Precision::int8, 2800);
    require_same_on_every_target(arch::Pipeline::conv_sdp, arch::Precision::fp16, 200);
}

TEST_CASE("the ceiling is measured on the instruction set that the kernels use", "[slow]") {
    const datapath::simd::KernelTable* kernels = datapath::simd::best_kernels();
    CHECK(std::string(datapath::measure_ceiling().instruction_set) == (kernels ? kernels->instruction_set : "none"));
}

#ifdef __x86_64__
TEST_CASE("the kernels use the widest vectors that the processor has") {
    const std::vector<Vectors> targets = vector_targets();
    const auto has = [&](Vectors target) { return std::ranges::count(targets, target) == 1; };
    CHECK(has(Vectors::avx2) == (__builtin_cpu_supports("avx2") != 0));
    CHECK(has(Vectors::avx512) == (__builtin_cpu_supports("avx512vnni") != 0));
}
#endif

}  // namespace dlavp::testing
