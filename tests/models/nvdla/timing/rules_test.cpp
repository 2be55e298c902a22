#include <catch2/catch.hpp>

#include "dlavp/models/nvdla/timing/estimate.h"
#include "jobs.h"

// Each case changes one thing about a layer, and checks the cycles that this costs.

namespace dlavp::timing {
namespace {

using arch::nv_full;
using arch::nv_large;
using arch::nv_small;

Cycles cycles_of(const arch::Config& config, const arch::Job& job, Cycles latency = 32) {
    return estimate(config, job, {.dram = {latency}}).cycles();
}

Stall chief_stall(const arch::Config& config, const arch::Job& job, SimpleMemory memory = {}) {
    const LayerReport report = estimate(config, job, {.dram = memory});
    return static_cast<Stall>(std::max_element(report.stalls.begin(), report.stalls.end()) - report.stalls.begin());
}

std::vector<LayerReport> back_to_back(const arch::Job& first, const arch::Job& second) {
    const std::vector<QueuedJob> both{{&first}, {&second}};
    return estimate(nv_small, both);
}

}  // namespace

TEST_CASE("an engine takes an atom at its throughput while its FIFO covers the round trip, and no longer") {
    const auto eight_more_atoms = [](Cycles latency) {
        return cycles_of(nv_small, jobs::sdp(nv_small, {8, 9, 8}), latency) -
               cycles_of(nv_small, jobs::sdp(nv_small, {8, 8, 8}), latency);
    };
    CHECK(eight_more_atoms(50) == 64);
    CHECK(eight_more_atoms(51) == 65);
    CHECK(eight_more_atoms(200) == 214);
}

TEST_CASE("a full stripe with little arithmetic waits for CACC to drain") {
    const auto one_more_stripe = [](const arch::Config& config) {
        const std::uint32_t stripe = 2 * config.atomic_k;
        const auto drain = [&](std::uint32_t stripes) {
            return estimate(config, jobs::conv(config, {stripe, stripes, 8}, 1, 8)).stall(Stall::accumulator_drain) +
                   stripe * stripes;
        };
        return drain(9) - drain(8);
    };
    CHECK(one_more_stripe(nv_small) == 182);
    CHECK(one_more_stripe(nv_large) == 230);
}

TEST_CASE("a pass over a short stripe takes as long as loading its weights") {
    const LayerReport report = estimate(nv_small, jobs::conv(nv_small, {1, 1, 512}, 1, 8));
    CHECK(report.work == 64);
    CHECK(report.stall(Stall::weight_load) >= 63 * 7);
}

TEST_CASE("a wider bus brings the same weights in fewer beats, and sooner") {
    const arch::Config narrow{.atomic_c = 64, .atomic_k = 8};
    arch::Config wide = narrow;
    wide.bus_width = 4 * narrow.memory_atom;
    const arch::Job job = jobs::conv(narrow, {1, 1, 1024}, 1, 64);
    const auto beats = [&](const arch::Config& config) { return estimate(config, job).dram.read_beats; };
    CHECK(beats(narrow) == 4 * beats(wide));
    CHECK(cycles_of(narrow, job) > 3 * cycles_of(wide, job));
}

TEST_CASE("pooling flushes the lines that lie in the bottom padding") {
    const Cycles unpadded = cycles_of(nv_small, jobs::pool(nv_small, {16, 16, 8}, 3, 1));
    CHECK(cycles_of(nv_small, jobs::pool(nv_small, {16, 16, 8}, 3, 1, 1)) - unpadded == (16 + 1) * 8);
}

TEST_CASE("a flushed line holds up the next surface only if that needs its bank") {
    const auto one_more_surface = [](std::uint32_t height) {
        const auto cycles = [&](std::uint32_t channels) {
            return cycles_of(nv_small, jobs::pool(nv_small, {12, height, channels}, 5, 1, 2));
        };
        return cycles(32) - cycles(24);
    };
    // The last two output lines take two of five banks, and the next surface opens banks 0 to 2.
    constexpr Cycles line = 12 * 8;
    CHECK(one_more_surface(8) == (8 + 2) * line);
    CHECK(one_more_surface(9) == (9 + 1) * line);
    CHECK(one_more_surface(10) == 10 * line);
}

TEST_CASE("a FIFO is filled with whole bursts only") {
    // Lines of three atoms that start on a multiple of four are one burst each, and two of them fit eight places.
    const auto eight_more_lines = [](std::uint32_t width) {
        const auto cycles = [&](std::uint32_t height) {
            arch::Job job = jobs::pool(arch::nv_small_256_full, {width, height, 8}, 2, 1);
            job.pdp.input.line_stride = 4 * 8;
            job.pdp.input.surface_stride = 4 * 8 * height;
            return cycles_of(arch::nv_small_256_full, job, 1000);
        };
        return cycles(72) - cycles(64);
    };
    CHECK(eight_more_lines(3) == Approx(eight_more_lines(4)).epsilon(0.01));
}

TEST_CASE("a FIFO's round trips follow the bursts of its lines") {
    // A line of 29 atoms is seven bursts of four and one of one, so it takes four round trips through eight places.
    const auto cycles = [](std::uint32_t height) {
        arch::Job job = jobs::pool(arch::nv_small_256_full, {29, height, 8}, 2, 1);
        job.pdp.input.line_stride = 32 * 8;
        job.pdp.input.surface_stride = 32 * 8 * height;
        return cycles_of(arch::nv_small_256_full, job, 500);
    };
    CHECK(cycles(30) - cycles(20) == Approx(10 * 4 * 517).epsilon(0.005));
}

TEST_CASE("a small FIFO waits behind the weights that CDMA has asked for in bursts") {
    const auto slowdown = [](const arch::Config& config) {
        const arch::Job dense = jobs::conv(config, {1, 1, 1024}, 1, 96);
        const arch::Job pool = jobs::pool(config, {16, 12, 8}, 2, 2);
        const std::vector<QueuedJob> both{{&dense}, {&pool}};
        return static_cast<double>(estimate(config, both).back().cycles()) /
               static_cast<double>(cycles_of(config, pool));
    };
    CHECK(slowdown(arch::nv_small_256) < 1.2);
    CHECK(slowdown(arch::nv_small_256_full) > 3);
}

TEST_CASE("a busy port is shared by the readers' weights, and carries no more than its outstanding count") {
    const arch::Job job = jobs::conv(nv_large, {16, 16, 256}, 3, 64);
    const auto input_wait = [&](const PortSettings& settings) {
        return static_cast<double>(estimate(nv_large, job, {.options = {.ports = {settings}}}).awaited_input);
    };
    constexpr double input_beats = 16 * 16 * 256 / 32.0;
    PortSettings favoured;
    favoured.read_weights[static_cast<std::size_t>(Client::cdma_data)] = 2;
    CHECK(input_wait({}) == Approx(2 * input_beats).epsilon(0.05));
    CHECK(input_wait(favoured) == Approx(1.5 * input_beats).epsilon(0.05));
    CHECK(input_wait({.outstanding_reads = 14}) == Approx(2 * input_beats * (32 + 3) / 14).epsilon(0.05));
}

TEST_CASE("streams that fill the port between them leave it no idle cycle") {
    const std::uint32_t operand_bytes = GENERATE(1, 2);
    const std::uint32_t width = GENERATE(10, 26, 70);
    arch::Job job = jobs::sdp(nv_large, {width, 20, 64});
    jobs::add_operand(nv_large, job, &arch::Sdp::bn, true, operand_bytes);
    const LayerReport report = estimate(nv_large, job);
    const auto beats = static_cast<Cycles>(report.dram.read_beats);
    CHECK(report.cycles() - beats == Approx(2 * 32 + 67).margin(25));
}

TEST_CASE("PDP's reader fills its buffer during a flush") {
    // Each surface ends in a flush of over 400 cycles. Behind a slow memory it costs nothing, as the reader goes on.
    const auto one_more_surface = [](Cycles latency) {
        const auto cycles = [&](std::uint32_t channels) {
            return cycles_of(nv_small, jobs::pool(nv_small, {8, 32, channels}, 8, 1, 6), latency);
        };
        return cycles(32) - cycles(24);
    };
    CHECK(one_more_surface(200) == Approx(32 * 215).margin(8));
    CHECK(one_more_surface(1) > 8 * 32 * 8 + 400);
}

TEST_CASE("each bottleneck is named") {
    arch::Job residual = jobs::conv(nv_small, {16, 16, 8}, 1, 64);
    CHECK(chief_stall(nv_small, residual) == Stall::accumulator_drain);
    CHECK(chief_stall(nv_small, residual, {32, 64}) == Stall::write_back);
    jobs::add_operand(nv_small, residual, &arch::Sdp::bn, true, 2);
    CHECK(chief_stall(nv_small, residual, {400}) == Stall::operand_fetch);

    CHECK(chief_stall(nv_small, jobs::pool(nv_small, {16, 16, 8}, 2, 2), {200}) == Stall::input_fetch);
    CHECK(chief_stall(nv_small, jobs::conv(nv_small, {4, 2, 256}, 1, 256), {32, 4}) == Stall::weight_fetch);

    arch::Config slow_pool = nv_large;
    slow_pool.pdp_throughput = 1;
    arch::Job pooled = jobs::conv(nv_large, {16, 16, 32}, 1, 128);
    jobs::fuse_pool(nv_large, pooled, 2, 2);
    CHECK(chief_stall(slow_pool, pooled) == Stall::pdp_back_pressure);

    arch::Job element_wise = jobs::conv(nv_large, {16, 16, 32}, 1, 128);
    jobs::add_operand(nv_large, element_wise, &arch::Sdp::ew, true, 1);
    CHECK(chief_stall(nv_large, element_wise) == Stall::sdp_back_pressure);
}

TEST_CASE("the next layer is fetched early only if the banks stay as they are and have room") {
    arch::Job job = jobs::conv(nv_small, {16, 16, 32}, 3, 32);
    const auto second_fetch_stall = [&](const arch::Job& second) {
        return back_to_back(job, second)[1].stall(Stall::input_fetch);
    };
    job.conv.buffer.weight_banks = 8;
    CHECK(second_fetch_stall(job) > 1024);
    job.conv.buffer.data_banks *= 2;
    CHECK(second_fetch_stall(job) == 0);
    arch::Job other_banks = job;
    other_banks.conv.buffer.data_banks += 1;
    CHECK(second_fetch_stall(other_banks) > 1024);
}

TEST_CASE("reused weights are not read again") {
    arch::Job first = jobs::conv(nv_small, {8, 8, 32}, 3, 32);
    arch::Job second = first;
    first.conv.buffer.keep_weights = second.conv.buffer.reuse_weights = true;
    const std::vector<LayerReport> reports = back_to_back(first, second);
    CHECK(reports[0].dram.read_beats - reports[1].dram.read_beats == 3 * 3 * 32 * 32 / 8);
}

TEST_CASE("different engines run side by side, and one engine's jobs in turn") {
    const arch::Job scale = jobs::sdp(nv_small, {16, 16, 16});
    const Cycles alone = cycles_of(nv_small, scale);
    CHECK(back_to_back(jobs::pool(nv_small, {16, 16, 16}, 2, 2), scale)[1].end < alone + 16);
    CHECK(back_to_back(scale, scale)[1].stall(Stall::earlier_layer) > 16 * 16 * 16);
}

TEST_CASE("CDMA's input counts as refused while the weights take their turns on its port") {
    const auto refused = [](arch::Ram weights) {
        arch::Job job = jobs::conv(nv_large, {32, 32, 64}, 3, 128);
        job.conv.weights.at.ram = weights;
        return estimate(nv_large, job).refused_reads[static_cast<std::size_t>(Client::cdma_data)];
    };
    constexpr Cycles input_beats = 32 * 32 * 64 / nv_large.bus_bytes();
    CHECK(refused(arch::Ram::dram) - refused(arch::Ram::sram) == Approx(input_beats).epsilon(0.1));
}

TEST_CASE("a bias that comes in single bursts takes only its own beats from a stream of weights") {
    constexpr const arch::Config& config = arch::nv_small_256_full;
    arch::Job job = jobs::conv(config, {1, 1, 128}, 1, 640);
    const Cycles latency = GENERATE(50, 200);
    const Cycles plain = cycles_of(config, job, latency);
    jobs::add_operand(config, job, &arch::Sdp::bs, false, 2);
    CHECK(cycles_of(config, job, latency) - plain == Approx(640 * 2 / config.bus_bytes()).margin(80));
}

TEST_CASE("Winograd mode saves operations, and compression beats") {
    const arch::Job direct = jobs::conv(nv_full, {16, 16, 64}, 3, 64);
    const LayerReport plain = estimate(nv_full, direct);

    arch::Job winograd = direct;
    winograd.conv.winograd = true;
    winograd.conv.weights.kernel = {4, 4, 64};
    winograd.conv.weights.bytes = 4 * 4 * 64 * 64;
    winograd.conv.extended_input = {20, 20, 64};
    CHECK(estimate(nv_full, winograd).work * 9 == plain.work * 4);

    arch::Job compressed = direct;
    compressed.conv.weights.compressed = true;
    compressed.conv.weights.mask_bytes = direct.conv.weights.bytes / 8;
    compressed.conv.weights.bytes /= 2;
    CHECK(plain.dram.read_beats - estimate(nv_full, compressed).dram.read_beats == 3 * 3 * 64 * 3 / 8 - 1);
}

}  // namespace dlavp::timing
