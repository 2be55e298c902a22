#include "dlavp/models/nvdla/rtl/axi_target.h"

#include <catch2/catch.hpp>
#include <numeric>

#include "dlavp/tests/models/nvdla/datapath/flat_memory.h"

namespace dlavp::rtl {
namespace {

constexpr std::uint32_t beat_bytes = 8;
constexpr Cycles latency = 10;

/// A target before a memory of fixed latency, whose bytes count up from 0.
struct AxiBench : timing::MemoryPort {
    AxiBench() { std::iota(memory.bytes.begin(), memory.bytes.end(), 0); }

    void issue(const timing::Chunk& chunk, Cycles at) override {
        target.reply(chunk.tag, timing::fixed_latency_reply(chunk, at, latency));
    }

    /// Runs a cycle in which the design drives `pins`, and returns them with the target's answers.
    dlavp_rtl_axi cycle(dlavp_rtl_axi pins = {}) {
        pins.read_ready = pins.response_ready = 1;
        target.drive(pins, now);
        target.sample(pins, now++, {&memory, this});
        return pins;
    }

    testing::FlatMemory memory{64};
    AxiTarget target{arch::Ram::dram, beat_bytes, 0};
    Cycles now = 0;
};

dlavp_rtl_axi write_beat(std::uint64_t strobe) {
    dlavp_rtl_axi pins{};
    pins.write_valid = 1;
    pins.write_strobe = strobe;
    std::fill_n(pins.write_data, beat_bytes, 0xff);
    return pins;
}

TEST_CASE("a write is acknowledged one latency after its last beat, however long its burst") {
    const std::uint8_t beats = GENERATE(1, 4);
    AxiBench bench;
    dlavp_rtl_axi first = write_beat(0xff);
    first.write_request = {.address = 0, .valid = 1, .id = 1, .length = static_cast<std::uint8_t>(beats - 1)};
    bench.cycle(first);
    while (bench.now < beats) bench.cycle(write_beat(0xff));
    Cycles waited = 1;
    while (bench.cycle().response_valid == 0 && waited < 100) ++waited;
    CHECK(waited == latency);
}

TEST_CASE("a burst that starts within a beat keeps its bytes in their lanes") {
    AxiBench bench;
    dlavp_rtl_axi pins = write_beat(0xf0);
    pins.write_request = {.address = 12, .valid = 1, .id = 1, .length = 0};
    pins.read_request = {.address = 36, .valid = 1, .id = 2, .length = 0};
    bench.cycle(pins);
    CHECK(Bytes(&bench.memory.bytes[11], &bench.memory.bytes[17]) == Bytes{11, 0xff, 0xff, 0xff, 0xff, 16});

    while (bench.now < latency) bench.cycle();
    pins = bench.cycle();
    REQUIRE(pins.read_valid == 1);
    CHECK(pins.read_data[4] == 36);
}

}  // namespace
}  // namespace dlavp::rtl
