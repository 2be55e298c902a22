#include "dlavp/models/devices/dma_port.h"

#include <array>

#include "dlavp/models/dram/fixed_latency.h"
#include "dlavp/models/dram/memory.h"
#include "test_chip.h"

namespace dlavp::devices {
namespace {

struct DmaBench {
    DmaBench() { port.out.bind(memory.socket); }

    ActivityRecorder recorder{};
    DmaPort port{"port", {}, recorder, nullptr};
    dram::Memory memory{"memory", 1 << 16,
                        std::make_unique<dram::FixedLatency>(dram::FixedLatencySpec{.latency = 100})};
};

TEST_CASE_METHOD(DmaBench, "a DMA port honours byte enables, refuses streaming, and counts what succeeds") {
    testing::Driver driver("driver", port.in);
    testing::Driver::run([&] {
        std::array<unsigned char, 2> enables{TLM_BYTE_ENABLED, TLM_BYTE_DISABLED};
        const auto enable = [&](bus::Payload& payload) {
            payload.set_byte_enable_ptr(enables.data());
            payload.set_byte_enable_length(enables.size());
        };
        driver.word = 0x11223344;
        driver.send(tlm::TLM_WRITE_COMMAND, 8, enable);
        CHECK(driver.read(8) == 0x00220044);
        driver.word = 0xffffffff;
        driver.send(tlm::TLM_READ_COMMAND, 8, enable);
        CHECK(driver.word == 0xff22ff44);
        CHECK(driver.send(tlm::TLM_READ_COMMAND, 8, [](bus::Payload& p) { p.set_streaming_width(1); }) ==
              tlm::TLM_BURST_ERROR_RESPONSE);
        CHECK(!driver.read(1 << 16));
    });
    CHECK(recorder.activity.bytes_read == 8);
    CHECK(recorder.activity.bytes_written == 4);
    const DmaTransfer read = recorder.activity.transfers.at(1);
    CHECK(read.end - read.start == 100);
}

struct PipelinedReader : sc_core::sc_module {
    explicit PipelinedReader(const sc_core::sc_module_name& name) : sc_module(name) {}

    std::vector<bus::Time> ends{};
    bus::Initiator port{"port", [this](const auto& response) { ends.push_back(response.times.last_beat); }};
};

TEST_CASE_METHOD(DmaBench, "non-blocking transactions overlap behind a DMA port") {
    PipelinedReader reader("reader");
    reader.port.socket.bind(port.in);
    testing::Driver::run([&] {
        for (std::uint64_t i = 0; i < 3; ++i) reader.port.transfer({8 * i, 8}, i);
    });
    CHECK(reader.ends == std::vector<bus::Time>{100'000, 101'000, 102'000});
}

TEST_CASE("a long run's transfers are joined, and none is lost") {
    ActivityRecorder recorder;
    for (std::uint64_t i = 0; i < 10'000; ++i) recorder.add({10 * i, 10 * i + 5, 3, 0});
    const std::vector<DmaTransfer>& list = recorder.activity.transfers;
    CHECK(list.size() == 10'000 / 16);
    CHECK(list.front().start == 0);
    CHECK(list.back().end == 99'995);
    for (const DmaTransfer& transfer : list) REQUIRE(transfer.bytes_read == 16 * 3);
}

}  // namespace
}  // namespace dlavp::devices
