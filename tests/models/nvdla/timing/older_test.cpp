#include <catch2/catch.hpp>

#include "dlavp/models/nvdla/timing/estimate.h"
#include "dlavp/models/nvdla/timing/older/port.h"
#include "jobs.h"

// The rules of nv_full's older design, each as its RTL shows it.

namespace dlavp::timing {
namespace {

constexpr std::uint32_t atom = arch::nv_full.memory_atom;

LayerReport on_nv_full(const arch::Job& job, Cycles latency = 32) {
    return estimate(arch::nv_full, job, {.dram = {latency}, .sram = {latency}});
}

arch::Job copies(std::initializer_list<arch::BdmaTransfer> transfers) {
    arch::Job job{.pipeline = arch::Pipeline::bdma};
    for (const arch::BdmaTransfer& transfer : transfers) job.bdma.transfers[job.bdma.count++] = transfer;
    return job;
}

arch::Job rubik(arch::RubikMode mode, arch::Size input, arch::Size output, arch::Pair stride = {}) {
    const auto cube = [](arch::Size size, std::uint64_t address) {
        return arch::packed_cube(arch::nv_full, arch::Precision::int8, size, {arch::Ram::dram, address});
    };
    arch::Job job{.pipeline = arch::Pipeline::rubik};
    job.rubik = {.mode = mode, .input = cube(input, 0), .output = cube(output, 1 << 26), .stride = stride};
    job.rubik.output_plane_stride = job.rubik.output.surface_stride;
    return job;
}

}  // namespace

TEST_CASE("the write path takes the RTL's cycles for a request at each offset in a burst") {
    const auto [atoms, cycles] = GENERATE(table<Count, std::vector<Time>>({{1, {3, 3, 3, 3, 3, 3, 3, 3}},
                                                                           {2, {3, 4, 3, 4, 3, 4, 3, 5}},
                                                                           {6, {5, 6, 5, 7, 6, 7, 6, 7}},
                                                                           {8, {6, 9, 7, 8, 7, 8, 7, 9}},
                                                                           {9, {9, 9, 8, 8, 8, 8, 9, 10}},
                                                                           {10, {9, 9, 8, 9, 8, 9, 9, 12}},
                                                                           {17, {14, 15, 13, 14, 13, 14, 14, 16}},
                                                                           {24, {16, 21, 18, 20, 17, 20, 17, 21}}}));
    std::vector<Time> ours;
    for (Count offset = 0; offset < 8; ++offset) ours.push_back(older::write_cycles(offset, atoms));
    CHECK(ours == cycles);
}

TEST_CASE("a line takes every beat that it touches, even one that the line before took too") {
    const auto traffic = [](std::uint32_t width, std::uint32_t offset) {
        arch::Job job = jobs::sdp(arch::nv_full, {width, 10, 32});
        job.sdp.input.at.address += offset * atom;
        return on_nv_full(job).dram;
    };
    CHECK(traffic(6, 0) == Traffic{30, 30});
    CHECK(traffic(6, 1) == Traffic{40, 30});
    CHECK(traffic(7, 0) == Traffic{40, 40});
}

TEST_CASE("BDMA writes four beats in five cycles, and empties its FIFO before it reads the other port") {
    const arch::BdmaTransfer in{.destination = {.at = {arch::Ram::sram}}, .line_bytes = 64000};
    const arch::BdmaTransfer out{.source = {.at = {arch::Ram::sram}}, .line_bytes = 64000};
    const LayerReport one = on_nv_full(copies({in}));
    CHECK(one.dram == Traffic{1000, 0});
    CHECK(one.sram == Traffic{0, 1000});
    CHECK(one.work == 1251);
    CHECK(on_nv_full(copies({in, out}), 200).cycles() - on_nv_full(copies({in, in}), 200).cycles() ==
          Approx(200 + 16).margin(4));
}

TEST_CASE("RUBIK's planes cost a request each, and a contraction takes a cycle for each position") {
    using enum arch::RubikMode;
    CHECK(on_nv_full(rubik(split, {20, 10, 64}, {20, 10, 64})).work == 3 * 10 * 64);
    CHECK(on_nv_full(rubik(contract, {24, 10, 64}, {24, 20, 32}, {1, 2})).work == 24 * 20);
}

TEST_CASE("SDP's FIFO holds 80 beats") {
    const auto cycles = [](std::uint32_t lines) {
        return on_nv_full(jobs::sdp(arch::nv_full, {160, lines, 32}), 1000).cycles();
    };
    CHECK(cycles(20) - cycles(10) == Approx(10 * 1019).epsilon(0.01));
}

TEST_CASE("a pass takes as long as loading two int8 kernels a cycle, but at least ten cycles") {
    const auto pass = [](std::uint32_t kernels) {
        const auto waits = [&](std::uint32_t channels) {
            return on_nv_full(jobs::conv(arch::nv_full, {1, 1, channels}, 1, kernels)).stall(Stall::weight_load);
        };
        return waits(9 * 64) - waits(8 * 64) + 1;
    };
    CHECK(pass(32) == 16);
    CHECK(pass(25) == 13);
    CHECK(pass(4) == 10);
}

TEST_CASE("CDMA takes three cycles for two beats of a pair of surfaces") {
    const auto one_more_line = [](std::uint32_t channels) {
        const auto wait = [&](std::uint32_t lines) {
            arch::Job job = jobs::conv(arch::nv_full, {64, lines, channels}, 1, 1);
            job.conv.weights.at.ram = arch::Ram::sram;
            return on_nv_full(job).awaited_input;
        };
        return wait(11) - wait(10);
    };
    CHECK(one_more_line(32) == 32);
    CHECK(one_more_line(64) == 96);
    CHECK(one_more_line(96) == 160);
}

}  // namespace dlavp::timing
