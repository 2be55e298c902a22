#include <catch2/catch.hpp>

#include "dlavp/models/nvdla/datapath/datapath.h"
#include "random_layers.h"

namespace dlavp::testing {
namespace {

using namespace arch;

FlatMemory memory_after(const Config& config, FlatMemory memory, const Job& job) {
    datapath::Datapath(config, memory).run(job);
    return memory;
}

std::int64_t element_of(const FlatMemory& memory, Precision precision, const Cube& cube, std::uint32_t c,
                        std::uint32_t y, std::uint32_t x) {
    return memory.load(cube.at.address + feature_offset(nv_full, precision, cube, c, y, x), element_bytes(precision));
}

/// Where RUBIK must have found, or put, one element of the cube that is not planar, or of a contraction's output.
void require_rubik_element(const FlatMemory& memory, const Rubik& rubik, std::uint32_t c, std::uint32_t y,
                           std::uint32_t x) {
    const Precision precision = rubik.precision;
    if (rubik.mode == RubikMode::contract) {
        const std::uint32_t group = y % rubik.stride.y * rubik.stride.x + x % rubik.stride.x;
        const std::uint32_t channel = group * rubik.input.size.channels / (rubik.stride.x * rubik.stride.y) + c;
        REQUIRE(element_of(memory, precision, rubik.output, c, y, x) ==
                element_of(memory, precision, rubik.input, channel, y / rubik.stride.y, x / rubik.stride.x));
        return;
    }
    const bool split = rubik.mode == RubikMode::split;
    const Cube& planes = split ? rubik.output : rubik.input;
    const std::uint64_t address =
        planes.at.address + c * rubik.input_plane_stride + y * planes.line_stride + x * element_bytes(precision);
    REQUIRE(element_of(memory, precision, split ? rubik.input : rubik.output, c, y, x) ==
            memory.load(address, element_bytes(precision)));
}

}  // namespace

TEST_CASE("pooling in strips equals pooling at once") {
    std::uint32_t split_layers = 0;
    for (std::uint32_t seed = 0; seed < 90; ++seed) {
        RandomLayer layer(nv_full, static_cast<Precision>(seed % 3), seed);
        const Job whole = layer.job(Pipeline::pdp);
        Job split = whole;
        layer.split_width(split.pdp);
        if (split == whole) continue;
        ++split_layers;
        CAPTURE(seed);
        REQUIRE((memory_after(nv_full, layer.memory, split).bytes == memory_after(nv_full, layer.memory, whole).bytes));
    }
    CHECK(split_layers > 10);
}

TEST_CASE("average pooling counts the pad value, and rounds after each reciprocal") {
    FlatMemory memory(64);
    Job job{.pipeline = Pipeline::pdp};
    job.pdp = {.input = packed_cube(nv_small, Precision::int8, {1, 1, 2}),
               .output = packed_cube(nv_small, Precision::int8, {1, 1, 2}, {Ram::dram, 32}),
               .method = PoolMethod::average,
               .kernel = {2, 2},
               .padding = {.left = 1, .top = 1},
               .pad_values = {-2},
               .reciprocal = {32768, 32768}};
    memory.store(0, 1, 7);
    memory.store(1, 1, -34);
    memory = memory_after(nv_small, memory, job);
    CHECK(memory.load(32, 1) == 1);  // a quarter, rounded twice
    CHECK(memory.load(33, 1) == -10);
}

TEST_CASE("CDP's window sees zeros beyond the last channel, whatever the converter's offset") {
    FlatMemory memory(64);
    std::fill_n(memory.bytes.begin(), 8, 9);
    Job job{.pipeline = Pipeline::cdp};
    job.cdp = {.input = packed_cube(nv_small, Precision::int8, {1, 1, 3}),
               .output = packed_cube(nv_small, Precision::int8, {1, 1, 3}, {Ram::dram, 32}),
               .input_converter = {.offset = 7},
               .lut = {.le_is_linear = true}};
    for (std::int16_t i = 0; i < 64; ++i) job.cdp.lut.le_table[i] = i;
    memory = memory_after(nv_small, memory, job);
    CHECK(std::vector<int>(&memory.bytes[32], &memory.bytes[37]) == std::vector{16, 24, 16, 0, 0});
}

TEST_CASE("equality mode writes nothing, and reports a single difference") {
    FlatMemory memory(256);
    Job job{.pipeline = Pipeline::sdp};
    job.sdp.input = packed_cube(nv_large, Precision::int8, {2, 1, 32});
    job.sdp.output = packed_cube(nv_large, Precision::int8, {2, 1, 32}, {Ram::dram, 128});
    job.sdp.ew = {.enabled = true, .alu_op = AluOp::equal, .alu = {.enabled = true, .value = 5}};
    std::fill_n(memory.bytes.begin(), 64, 5);
    CHECK_FALSE(datapath::Datapath(nv_large, memory).run(job).unequal);
    memory.store(63, 1, 4);
    const std::vector<std::uint8_t> before = memory.bytes;
    CHECK(datapath::Datapath(nv_large, memory).run(job).unequal);
    CHECK((memory.bytes == before));
}

TEST_CASE("SDP counts NaNs, infinities and saturation when asked") {
    FlatMemory memory(64);
    Job job{.pipeline = Pipeline::sdp, .sdp = {Precision::fp16, Precision::fp16, Precision::fp16}};
    job.sdp.input = packed_cube(nv_full, Precision::fp16, {1, 1, 3});
    job.sdp.output = packed_cube(nv_full, Precision::fp16, {1, 1, 3}, {Ram::dram, 32});
    memory.store(0, 6, 0x7c00'fc00'7e00);
    CHECK(datapath::Datapath(nv_full, memory).run(job) == datapath::Statistics{});
    job.sdp.count_events = true;
    CHECK(datapath::Datapath(nv_full, memory).run(job).sdp == datapath::EngineCounts{{1, 2}, 1, 2});
    job.sdp.nan_to_zero = true;
    CHECK(datapath::Datapath(nv_full, memory).run(job).sdp.nan_outputs == 0);
    CHECK(memory.load(32, 2) == 0);
}

TEST_CASE("SDP changes an element's width and keeps its place") {
    for (std::uint32_t seed = 0; seed < 10; ++seed) {
        RandomLayer layer(nv_full, Precision::int8, seed);
        Job job = layer.job(Pipeline::sdp);
        job.sdp = {.input = job.sdp.input, .output = job.sdp.output};
        layer.mix_precisions(job.sdp);
        const FlatMemory memory = memory_after(nv_full, layer.memory, job);
        const Sdp& sdp = job.sdp;
        const Size size = sdp.input.size;
        for (std::uint32_t c = 0; c < size.channels; ++c) {
            const std::int64_t input =
                element_of(memory, sdp.input_precision, sdp.input, c, c % size.height, c % size.width);
            REQUIRE(element_of(memory, sdp.output_precision, sdp.output, c, c % size.height, c % size.width) ==
                    std::clamp<std::int64_t>(input, INT8_MIN, INT8_MAX));
        }
    }
}

TEST_CASE("RUBIK moves each element to its place") {
    for (std::uint32_t seed = 0; seed < 24; ++seed) {
        RandomLayer layer(nv_full, static_cast<Precision>(seed % 2), seed);
        const Job job = layer.job(Pipeline::rubik);
        const FlatMemory memory = memory_after(nv_full, layer.memory, job);
        const Size size = job.rubik.output.size;
        std::mt19937 random(seed);
        for (int probe = 0; probe < 40; ++probe) {
            const std::uint32_t c = random() % size.channels;
            const std::uint32_t y = random() % size.height;
            require_rubik_element(memory, job.rubik, c, y, random() % size.width);
        }
    }
}

TEST_CASE("BDMA's transfers run in order and leave the gaps alone") {
    FlatMemory memory(512);
    std::fill_n(memory.bytes.begin(), 32, 1);
    std::fill_n(memory.bytes.begin() + 32, 32, 2);
    Job job{.pipeline = Pipeline::bdma};
    job.bdma = {2,
                {{.source = {{Ram::dram, 0}, 32}, .destination = {{Ram::dram, 128}, 64}, .lines = 2},
                 {.source = {{Ram::dram, 192}}, .destination = {{Ram::dram, 256}}}}};
    memory = memory_after(nv_full, memory, job);
    CHECK(std::vector{memory.load(159, 1), memory.load(160, 1), memory.load(192, 1), memory.load(287, 1)} ==
          std::vector<std::int64_t>{1, 0, 2, 2});
}

}  // namespace dlavp::testing
