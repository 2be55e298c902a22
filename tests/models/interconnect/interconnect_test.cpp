#include "dlavp/models/interconnect/interconnect.h"

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include <catch2/catch.hpp>
#include <cstring>
#include <deque>
#include <numeric>

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/cpu_host/processor.h"
#include "dlavp/models/devices/link.h"
#include "dlavp/models/devices/traffic_generator.h"
#include "dlavp/models/dram/dram_timing.h"
#include "dlavp/models/dram/fixed_latency.h"
#include "dlavp/models/dram/memory.h"
#include "dlavp/models/nvdla/core/core.h"
#include "dlavp/models/nvdla/core/dma_bridge.h"
#include "dlavp/support/error.h"
#include "dlavp/tests/models/devices/test_chip.h"
#include "protocol_checker.h"

namespace dlavp::interconnect {
namespace {

using bus::nanosecond;
using bus::Time;
using devices::TrafficGenerator;
using devices::TrafficPattern;
using devices::TrafficSpec;

constexpr std::uint64_t memory_base = DLAVP_DRAM_BASE;
constexpr std::uint64_t memory_bytes = 16 << 20;

/// Someone else's memory: blocking transport and nothing more. Its socket makes four-phase transactions of that.
struct PlainMemory : sc_core::sc_module {
    explicit PlainMemory(const sc_core::sc_module_name& name) : sc_module(name) {
        socket.register_b_transport(this, &PlainMemory::b_transport);
    }
    void b_transport(bus::Payload& payload, sc_core::sc_time& /*delay*/) {
        wait(50, sc_core::SC_NS);
        std::uint8_t* own = &bytes.at(payload.get_address());
        std::uint8_t* other = payload.get_data_ptr();
        std::memcpy(payload.is_write() ? own : other, payload.is_write() ? other : own, payload.get_data_length());
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    tlm_utils::simple_target_socket<PlainMemory> socket{"socket"};
    std::vector<std::uint8_t> bytes = std::vector<std::uint8_t>(1 << 16);
};

/// An interconnect with a protocol checker on every socket.
struct Rig {
    explicit Rig(const InterconnectSpec& spec = {}) : fabric("fabric", spec) {}

    bus::TargetSocket& checked(bus::TargetSocket& target) {
        checkers.emplace_back(sc_core::sc_gen_unique_name("checker")).out.bind(target);
        return checkers.back().in;
    }
    Route route_to(bus::TargetSocket& target, std::uint64_t base = memory_base, std::uint64_t size = memory_bytes) {
        return {base, size, fabric.add_target(checked(target))};
    }
    Route add_memory(std::unique_ptr<dram::MemoryTiming> timing) {
        return route_to(
            memories.emplace_back(sc_core::sc_gen_unique_name("memory"), memory_bytes, std::move(timing)).socket);
    }
    Route add_fixed_memory(std::uint32_t latency = 32) {
        return add_memory(std::make_unique<dram::FixedLatency>(dram::FixedLatencySpec{.latency = latency}));
    }
    void connect(bus::InitiatorSocket& initiator, const std::vector<Route>& routes, const Qos& qos = {}) {
        initiator.bind(checked(fabric.add_initiator(routes, qos)));
    }
    void add_generator(const Route& route, const TrafficSpec& spec, const Qos& qos = {}) {
        const std::uint64_t base = route.base + generators.size() * (1 << 20);
        connect(generators.emplace_back(sc_core::sc_gen_unique_name("traffic"), spec, base).socket, {route}, qos);
    }

    void run_for(Time time) {
        sc_core::sc_start(bus::to_sc_time(time));
        std::uint64_t completed = 0;
        for (const testing::ProtocolChecker& checker : checkers) {
            CAPTURE(checker.broken_rules);
            CHECK(checker.broken_rules.empty());
            completed += checker.completed;
        }
        CHECK(completed > 0);
    }
    /// Each generator's bytes a nanosecond.
    std::vector<double> rates() {
        constexpr Time span = 100'000;
        run_for(span * nanosecond);
        std::vector<double> result;
        for (const TrafficGenerator& generator : generators) result.push_back(1.0 * generator.bytes_moved() / span);
        return result;
    }

    Interconnect fabric;
    std::deque<testing::ProtocolChecker> checkers{};
    std::deque<dram::Memory> memories{};
    std::deque<TrafficGenerator> generators{};
};

constexpr TrafficSpec greedy{
    .bytes_per_second = 100'000'000'000, .request_bytes = 512, .outstanding = 64, .footprint = 1 << 20};

/// A DMA bridge, and the replies that it has given.
struct BridgeOwner : sc_core::sc_module {
    explicit BridgeOwner(const sc_core::sc_module_name& name) : sc_module(name) {}

    std::map<std::uint64_t, timing::Reply> replies{};
    core::DmaBridge bridge{bus::Clock{},
                           [this](std::uint64_t tag, const timing::Reply& reply) { replies[tag] = reply; }};
};

struct BridgeRig : Rig {
    using Rig::Rig;
    BridgeOwner owner{"owner"};
    core::DmaBridge& bridge = owner.bridge;
    std::map<std::uint64_t, timing::Reply>& replies = owner.replies;
};

TEST_CASE("the checker notices broken rules") {
    BridgeRig rig;
    PlainMemory memory("memory");
    bus::InitiatorSocket& socket = rig.bridge.socket(arch::Ram::dram);
    socket.bind(rig.checked(memory.socket));
    bus::spawn_thread([&] {
        bus::Payload payload;
        std::uint8_t byte = 0;
        bus::prepare(payload, tlm::TLM_READ_COMMAND, 0, &byte, 1);
        sc_core::sc_time delay;
        for (int time = 0; time < 2; ++time) socket->b_transport(payload, delay);
    });
    bus::simulate();
    CHECK(rig.checkers[0].broken_rules == std::set<std::string>{"a request's status is incomplete"});
}

TEST_CASE("a generator gets the bandwidth that it asks for, in any pattern") {
    Rig rig;
    const Route dram = rig.add_memory(std::make_unique<dram::DramTiming>(*dram::find_dram_preset("ddr4-3200")));
    for (const TrafficPattern pattern : {TrafficPattern::sequential, TrafficPattern::strided, TrafficPattern::random}) {
        rig.add_generator(dram,
                          {.write = pattern == TrafficPattern::strided, .pattern = pattern, .footprint = 1 << 20});
    }
    for (const double rate : rig.rates()) CHECK(rate == Approx(1).epsilon(0.02));
    CHECK(rig.memories[0].statistics().row_conflicts > 0);
}

TEST_CASE("round robin takes turns by the burst, whatever the requests' length") {
    Rig rig;
    const Route memory = rig.add_fixed_memory();
    TrafficSpec longer = greedy;
    longer.request_bytes = 2048;
    rig.add_generator(memory, greedy, {.priority = 9, .weight = 9});
    rig.add_generator(memory, longer);
    for (const double rate : rig.rates()) CHECK(rate == Approx(4).epsilon(0.03));
}

TEST_CASE("priority gives the higher initiator all that it asks for") {
    Rig rig({.arbitration = Arbitration::priority});
    const Route memory = rig.add_fixed_memory();
    TrafficSpec display = greedy;
    display.bytes_per_second = 7'000'000'000;
    rig.add_generator(memory, greedy);
    rig.add_generator(memory, display, {.priority = 1});
    CHECK_THAT(rig.rates(), Catch::Matchers::Approx(std::vector<double>{1, 7}).margin(0.1));
}

TEST_CASE("weights share out the bytes, on DRAM too") {
    Rig rig({.arbitration = Arbitration::weighted});
    const Route dram = rig.add_memory(std::make_unique<dram::DramTiming>(*dram::find_dram_preset("lpddr4-3200")));
    for (const std::uint32_t weight : {1, 2, 5}) rig.add_generator(dram, greedy, {.weight = weight});
    const std::vector<double> rates = rig.rates();
    CHECK(rates[1] / rates[0] == Approx(2).epsilon(0.05));
    CHECK(rates[2] / rates[0] == Approx(5).epsilon(0.05));
    CHECK(std::accumulate(rates.begin(), rates.end(), 0.0) > 0.8 * 12.8);
}

TEST_CASE("width and clock bound each direction") {
    Rig rig({.clock = bus::Clock::from_hertz(500'000'000), .width = 4});
    const Route memory = rig.add_fixed_memory();
    TrafficSpec writer = greedy;
    writer.write = true;
    rig.add_generator(memory, greedy);
    rig.add_generator(memory, writer);
    for (const double rate : rig.rates()) CHECK(rate == Approx(2).epsilon(0.02));
}

TEST_CASE("the limit on outstanding bursts allows so many for each round trip, latency included") {
    Rig rig({.latency = 61, .outstanding = 2});
    const Route memory = rig.add_fixed_memory(132);
    rig.add_generator(memory, greedy);
    CHECK(rig.rates()[0] == Approx(2.0 * 64 / (61 + 132 + 7)).epsilon(0.03));
}

TEST_CASE("through the bridge, fixed latency answers as the timing model's own memory does") {
    BridgeRig rig({.latency = 9});
    rig.connect(rig.bridge.socket(arch::Ram::dram), {rig.add_fixed_memory(91)});
    std::vector<timing::Chunk> chunks;
    for (const std::uint32_t window : {8, 254}) {
        for (const double pace : {1.0, 1.25, 8.0}) {
            chunks.push_back({.tag = chunks.size(),
                              .at = {arch::Ram::dram, memory_base},
                              .beats = 501,
                              .window = window,
                              .turnaround = 14,
                              .pace = pace});
        }
    }
    bus::spawn_thread([&] {
        for (const timing::Chunk& chunk : chunks)
            rig.bridge.issue(chunk, 10'000 * static_cast<timing::Cycles>(chunk.tag));
    });
    rig.run_for(nanosecond);
    for (const timing::Chunk& chunk : chunks) {
        const timing::Reply expected =
            timing::fixed_latency_reply(chunk, 10'000 * static_cast<timing::Cycles>(chunk.tag), 100);
        CHECK(rig.replies.at(chunk.tag).first == expected.first);
        CHECK(rig.replies.at(chunk.tag).last == expected.last);
    }
}

TEST_CASE("a slow chunk that has waited for the arbiter catches up with its pace") {
    BridgeRig rig;
    const Route route = rig.add_fixed_memory();
    rig.connect(rig.bridge.socket(arch::Ram::dram), {route});
    rig.add_generator(route,
                      {.bytes_per_second = 1'000'000, .request_bytes = 4096, .outstanding = 64, .footprint = 4096});
    const timing::Chunk chunk{.at = {arch::Ram::dram, memory_base}, .beats = 200, .window = 256, .pace = 8};
    bus::spawn_thread([&] {
        sc_core::wait(1, sc_core::SC_NS);
        rig.bridge.issue(chunk, 1);
    });
    rig.run_for(5000 * nanosecond);
    const timing::Reply alone = timing::fixed_latency_reply(chunk, 1, 32);
    CHECK(rig.replies.at(0).first > alone.first + 50);
    CHECK(rig.replies.at(0).last == Approx(alone.last).margin(2));
}

TEST_CASE("a foreign memory without DMI gets the right bytes, and timed writes leave them alone") {
    BridgeRig rig;
    PlainMemory near("near");
    PlainMemory far("far");
    rig.bridge.socket(arch::Ram::sram).bind(rig.checked(near.socket));
    rig.connect(rig.bridge.socket(arch::Ram::dram), {rig.route_to(far.socket)});
    std::vector<std::uint8_t> written(6000);
    std::iota(written.begin(), written.end(), 1);
    std::vector<std::vector<std::uint8_t>> found;
    bus::spawn_thread([&] {
        std::uint64_t tag = 0;
        for (const arch::Location at : {arch::Location{arch::Ram::sram, 8}, {arch::Ram::dram, memory_base + 8}}) {
            rig.bridge.write(at, written);
            for (const bool write : {true, true, false, false, false}) {
                const auto now = static_cast<timing::Cycles>(bus::now() / nanosecond);
                rig.bridge.issue({.tag = tag++, .write = write, .at = at, .beats = 100}, now);
            }
            sc_core::wait(1, sc_core::SC_US);
            rig.bridge.read(at, found.emplace_back(written.size()));
        }
    });
    rig.run_for(10'000 * nanosecond);
    CHECK(found == std::vector{written, written});
    CHECK(rig.replies.size() == 10);
    CHECK(rig.bridge.direct({arch::Ram::dram, memory_base}, 8, false) == nullptr);
}

/// A memory that takes one request in 500 ns, and says so in one of the ways that the base protocol allows.
struct SlowMemory : sc_core::sc_module {
    enum class Style { end_request_returned, end_request_sent_back, response_returned, response_sent_back };

    SlowMemory(const sc_core::sc_module_name& name, Style way) : sc_module(name), style(way) {
        socket.register_nb_transport_fw(this, &SlowMemory::request);
        bus::spawn_method(requests.get_event(), [this] { answer(); });
    }

    tlm::tlm_sync_enum request(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
        arrivals.push_back(bus::now() + bus::from_sc_time(delay));
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
        if (style != Style::response_returned) requests.notify(payload, delay);
        if (style == Style::end_request_sent_back || style == Style::response_sent_back) return tlm::TLM_ACCEPTED;
        delay += bus::to_sc_time(interval);
        phase = tlm::END_REQ;
        return style == Style::response_returned ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
    }

    void answer() {
        while (bus::Payload* payload = requests.get_next_transaction()) {
            for (tlm::tlm_phase phase : {tlm::END_REQ, tlm::BEGIN_RESP}) {
                sc_core::sc_time delay = bus::to_sc_time(interval);
                if (phase == tlm::BEGIN_RESP || style == Style::end_request_sent_back) {
                    socket->nb_transport_bw(*payload, phase, delay);
                }
            }
        }
    }

    static constexpr Time interval = 500 * nanosecond;
    Style style;
    tlm_utils::simple_target_socket<SlowMemory> socket{"socket"};
    tlm_utils::peq_with_get<bus::Payload> requests{"requests"};
    std::vector<Time> arrivals{};
};

/// Asks for 64 reads, one every 10 ns.
struct EagerReader : sc_core::sc_module {
    EagerReader(const sc_core::sc_module_name& name, std::uint64_t address) : sc_module(name) {
        bus::spawn_thread([this, address] {
            for (int read = 0; read < 64; ++read) {
                port.time({address, 8, false, bus::now()}, 0);
                wait(10, sc_core::SC_NS);
            }
        });
    }

    bus::Initiator port{"port", [this](const bus::Initiator::Response& response) { answered += response.ok ? 1 : 0; }};
    int answered = 0;
};

TEST_CASE("a request waits for the end of the one before, however the target announces that") {
    using enum SlowMemory::Style;
    Rig rig({.latency = 20});
    std::deque<SlowMemory> memories;
    std::deque<EagerReader> readers;
    std::vector<Route> routes;
    for (const auto style : {end_request_returned, end_request_sent_back, response_returned, response_sent_back}) {
        SlowMemory& direct = memories.emplace_back(sc_core::sc_gen_unique_name("direct"), style);
        readers.emplace_back(sc_core::sc_gen_unique_name("reader"), 0).port.socket.bind(rig.checked(direct.socket));
        routes.push_back(rig.route_to(memories.emplace_back(sc_core::sc_gen_unique_name("behind"), style).socket));
    }
    for (const Route& route : routes) {
        rig.connect(readers.emplace_back(sc_core::sc_gen_unique_name("reader"), memory_base).port.socket, {route});
    }
    rig.run_for(40'000 * nanosecond);
    for (const EagerReader& reader : readers) CHECK(reader.answered == 64);
    for (const SlowMemory& memory : memories) {
        CAPTURE(memory.name());
        std::vector<Time> gaps(memory.arrivals.size());
        std::adjacent_difference(memory.arrivals.begin(), memory.arrivals.end(), gaps.begin());
        CHECK(std::count(gaps.begin() + 1, gaps.end(), SlowMemory::interval) == 63);
    }
}

TEST_CASE("an address outside the map is a bus error") {
    BridgeRig rig;
    rig.connect(rig.bridge.socket(arch::Ram::dram), {rig.add_fixed_memory()});
    bus::spawn_thread([&] {
        rig.bridge.issue({.at = {arch::Ram::dram, memory_base + memory_bytes - 8}, .beats = 2}, 0);
    });
    CHECK_THROWS_MATCHES(
        bus::simulate(), SimulationFault, Catch::Predicate<SimulationFault>([](const SimulationFault& fault) {
            return std::string(fault.what()).starts_with("bus error: NVDLA reads 16 bytes at 0x80fffff8");
        }));
    std::uint8_t byte = 0;
    CHECK_THROWS_WITH(rig.bridge.write({arch::Ram::sram, 0}, {&byte, 1}), Catch::Contains("SRAM port"));
}

TEST_CASE("the host, a core's registers and the link keep to the base protocol") {
    Rig rig({.width = 8, .latency = 3});
    testing::TestChip chip;
    const auto host = cpu_host::make_processor("host", {});
    bus::EventLog events;
    bus::HazardTracker hazards;
    core::Core nvdla("nvdla", {}, events, hazards);
    devices::Link link("link", chip);
    sc_core::sc_vector<sc_core::sc_signal<bool>> lines("lines", 2);
    nvdla.interrupt.bind(lines[0]);
    link.interrupt.bind(lines[1]);
    const Route near = rig.add_fixed_memory();
    const Route far = rig.add_fixed_memory();
    const Route registers = rig.route_to(nvdla.registers, DLAVP_CORE_BASE, DLAVP_CORE_SIZE);
    const Route copier = rig.route_to(link.registers, DLAVP_LINK_BASE, DLAVP_DEVICE_SIZE);
    rig.connect(host->socket, {near, registers, copier});
    rig.connect(nvdla.dbb, {far});
    rig.connect(link.host, {near});
    rig.connect(link.card, {far});
    rig.add_generator(far, greedy);

    const std::array<std::uint32_t, 10> program{0x100012b7, 0x0002a303,  // read GLB's version
                                                0x020042b7, 0x80000337,  // t0 = the link, t1 = DRAM
                                                0x0062a023, 0x0062a223,  // both addresses
                                                0x00002337, 0x0062a423,
                                                0x10500073,  // copy 8 KiB to the card, and sleep
                                                0x0000006f};
    rig.memories[0].storage().write(0, {reinterpret_cast<const std::uint8_t*>(program.data()), sizeof program});
    host->boot({.entry = memory_base}, 0);
    rig.run_for(20'000 * nanosecond);
    std::array<std::uint32_t, 10> copy{};
    rig.memories[1].storage().read(0, {reinterpret_cast<std::uint8_t*>(copy.data()), sizeof copy});
    CHECK(copy == program);
    CHECK(lines[1].read());
    CHECK(events.register_accesses() == 1);
}

}  // namespace
}  // namespace dlavp::interconnect
