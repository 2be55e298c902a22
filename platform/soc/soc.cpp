#include "dlavp/platform/soc/soc.h"

#include <algorithm>
#include <cstdio>
#include <deque>

#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/cpu_host/debug/gdb_stub.h"
#include "dlavp/models/cpu_host/host.h"
#include "dlavp/models/dram/dram_timing.h"
#include "dlavp/models/dram/fixed_latency.h"
#include "dlavp/models/dram/memory.h"
#include "dlavp/models/interconnect/interconnect.h"
#include "dlavp/models/interconnect/link.h"
#include "dlavp/models/interconnect/traffic_generator.h"
#include "dlavp/models/nvdla/core/core.h"
#include "dlavp/platform/soc/monitor.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using interconnect::Route;

std::unique_ptr<dram::MemoryTiming> make_dram_timing(const SocSpec& spec) {
    if (spec.mode == Mode::functional) return nullptr;
    if (spec.dram.dram) return std::make_unique<dram::DramTiming>(*spec.dram.dram);
    return std::make_unique<dram::FixedLatency>(
        dram::FixedLatencySpec{spec.clock, spec.dram.latency, spec.config.bus_bytes()});
}

std::unique_ptr<dram::MemoryTiming> make_sram_timing(const SocSpec& spec) {
    if (spec.mode == Mode::functional) return nullptr;
    const std::uint32_t width = spec.sram.width != 0 ? spec.sram.width : spec.config.bus_bytes();
    return std::make_unique<dram::FixedLatency>(dram::FixedLatencySpec{spec.clock, spec.sram.latency, width});
}

cpu_host::HostParameters host_parameters(const SocSpec& spec) {
    // What the RTL's test bench idles before it waits for an interrupt.
    constexpr std::uint64_t ideal_sleep_entry_cycles = 8;
    return {.clock = spec.host.clock,
            .ideal = spec.host.ideal,
            .ideal_sleep_entry = spec.clock.time(ideal_sleep_entry_cycles),
            .timed_misses = spec.mode != Mode::functional,
            .operator_speedup = spec.host.operator_speedup,
            .instruction_limit = spec.host.instruction_limit,
            .handles_exceptions = spec.host.handles_exceptions};
}

core::CoreSpec core_spec(const SocSpec& spec, std::uint32_t index) {
    static_assert(static_cast<int>(Mode::timing) == static_cast<int>(core::Mode::timing));
    core::CoreSpec core{.config = spec.config,
                        .clock = spec.clock,
                        .mode = static_cast<core::Mode>(spec.mode),
                        .index = index,
                        .chunk_bytes = chunk_bytes_of(spec)};
    core.runs_ahead = spec.cores == 1 && spec.traffic.empty() && !spec.link && spec.cosimulation.plugin.empty();
    rtl::Cosimulation cosimulation = spec.cosimulation;
    cosimulation.latency = spec.dram.latency;
    add_cosimulation(core, cosimulation);
    return core;
}

}  // namespace

struct Soc::Parts : sc_core::sc_module {
    Parts(const sc_core::sc_module_name& name, const SocSpec& system, cpu_host::ControlListener& listener);

    void add_cores();
    void wire();
    void add_generators(const Route& memory);
    bool busy() const;
    void check_for_starvation() const;
    std::string explain_silence() const;

    dram::Memory& card_or_only_dram() { return card_dram ? *card_dram : host_dram; }
    /// The storage that holds a whole range and the range's offset in it, or null.
    std::pair<dram::Storage*, std::uint64_t> find(std::uint64_t address, std::uint64_t bytes, Side side);
    std::pair<dram::Storage*, std::uint64_t> locate(std::uint64_t address, std::uint64_t bytes, Side side);

    SocSpec spec;
    bus::EventLog events{};
    bus::HazardTracker hazards{};
    cpu_host::Host host;
    interconnect::Interconnect fabric;
    dram::Memory host_dram;
    dram::Memory sram;
    std::optional<dram::Memory> card_dram{};
    std::optional<interconnect::Link> link{};
    std::deque<core::Core> cores{};
    std::deque<interconnect::TrafficGenerator> generators{};
    sc_core::sc_vector<sc_core::sc_signal<bool>> lines{"interrupt", DLAVP_INTERRUPT_LINK_BIT + 1};
    std::size_t own_initiators = 0;  ///< The interconnect's first ones, which are not generators.
    std::optional<cpu_host::GdbStub> debugger{};
};

Soc::Parts::Parts(const sc_core::sc_module_name& name, const SocSpec& system, cpu_host::ControlListener& listener)
    : sc_module(name),
      spec(system),
      host("host", host_parameters(spec), listener),
      fabric("interconnect", spec.interconnect),
      host_dram("dram", spec.dram.size, make_dram_timing(spec)),
      sram("sram", spec.sram.size, make_sram_timing(spec)) {
    if (spec.link) {
        card_dram.emplace("card_dram", spec.dram.size, make_dram_timing(spec));
        link.emplace("link", *spec.link);
        link->interrupt.bind(lines[DLAVP_INTERRUPT_LINK_BIT]);
    } else {
        host.report_to(hazards);
    }
    add_cores();
    wire();
    for (std::size_t line = 0; line < lines.size(); ++line) host.interrupts.bind(lines[line]);
    hazards.set_context([this] { return "\n  the host is at " + host.position() + events.recent_registers(); });
    host.watch({.busy = [this] { return busy(); }, .explain_silence = [this] { return explain_silence(); }});
}

void Soc::Parts::add_cores() {
    for (std::uint32_t index = 0; index < spec.cores; ++index) {
        cores.emplace_back(sc_core::sc_gen_unique_name("nvdla"), core_spec(spec, index), events, hazards);
        cores.back().interrupt.bind(lines[index]);
    }
}

void Soc::Parts::wire() {
    const Route to_host_dram{DLAVP_DRAM_BASE, spec.dram.size, fabric.add_target(host_dram.socket)};
    const Route to_dram{DLAVP_DRAM_BASE, spec.dram.size,
                        card_dram ? fabric.add_target(card_dram->socket) : to_host_dram.target};
    const Route to_sram{DLAVP_SRAM_BASE, spec.sram.size, fabric.add_target(sram.socket)};
    const bus::Time round_trip_to_card = spec.link ? 2 * spec.link->latency : 0;

    std::vector<Route> host_routes{to_host_dram, {to_sram.base, to_sram.size, to_sram.target, round_trip_to_card}};
    for (std::uint64_t index = 0; index < cores.size(); ++index) {
        host_routes.push_back({DLAVP_CORE_BASE + index * DLAVP_CORE_SIZE, DLAVP_CORE_SIZE,
                               fabric.add_target(cores[index].registers), round_trip_to_card});
    }
    if (link) host_routes.push_back({DLAVP_LINK_BASE, DLAVP_DEVICE_SIZE, fabric.add_target(link->registers)});

    host.socket.bind(fabric.add_initiator(host_routes));
    for (core::Core& core : cores) {
        core.dbb.bind(fabric.add_initiator({to_dram}, spec.core_qos));
        core.sram.bind(fabric.add_initiator({to_sram}, spec.core_qos));
    }
    if (link) {
        link->host.bind(fabric.add_initiator({to_host_dram}));
        link->card.bind(fabric.add_initiator({to_dram, to_sram}));
    }
    own_initiators = 1 + 2 * (cores.size() + (link ? 1 : 0));
    if (spec.mode != Mode::functional) add_generators(to_dram);
}

void Soc::Parts::add_generators(const Route& memory) {
    // Their buffers lie one below the other, from the top of the DRAM down.
    std::uint64_t top = memory.size;
    for (const GeneratorSpec& generator : spec.traffic) {
        constexpr std::uint64_t page = 4096;
        if (top < generator.traffic.footprint) top = memory.size;
        top = (top - generator.traffic.footprint) / page * page;
        generators.emplace_back(sc_core::sc_gen_unique_name("traffic"), generator.traffic, memory.base + top);
        generators.back().socket.bind(fabric.add_initiator({memory}, generator.qos));
    }
}

bool Soc::Parts::busy() const {
    if (generators.empty()) return sc_core::sc_pending_activity();
    check_for_starvation();
    return (link && link->busy()) ||
           std::any_of(cores.begin(), cores.end(), [](const core::Core& core) { return core.busy(); });
}

void Soc::Parts::check_for_starvation() const {
    constexpr bus::Time patience_ms = 20;
    if (spec.interconnect.arbitration != interconnect::Arbitration::priority) return;
    for (std::size_t initiator = 0; initiator < own_initiators; ++initiator) {
        if (fabric.longest_wait(initiator) < patience_ms * bus::second / 1000) continue;
        throw SimulationFault(
            fmt::format("starvation: traffic of a higher priority has kept a request from DRAM for {} "
                        "ms; lower its bandwidth or priority, or use weighted arbitration",
                        patience_ms));
    }
}

std::string Soc::Parts::explain_silence() const {
    std::string text;
    for (const core::Core& core : cores) text += "\n  " + core.explain_silence();
    return text + events.recent_registers();
}

std::pair<dram::Storage*, std::uint64_t> Soc::Parts::find(std::uint64_t address, std::uint64_t bytes, Side side) {
    const bool in_dram = address >= DLAVP_DRAM_BASE;
    dram::Memory& either_dram = side == Side::card ? card_or_only_dram() : host_dram;
    dram::Storage& storage = in_dram ? either_dram.storage() : sram.storage();
    const std::uint64_t offset = address - (in_dram ? DLAVP_DRAM_BASE : DLAVP_SRAM_BASE);
    return {storage.holds(offset, bytes) ? &storage : nullptr, offset};
}

std::pair<dram::Storage*, std::uint64_t> Soc::Parts::locate(std::uint64_t address, std::uint64_t bytes, Side side) {
    const auto found = find(address, bytes, side);
    if (found.first == nullptr) {
        throw SimulationFault(
            fmt::format("{} bytes at {:#x} are not in memory: {}", bytes, address, describe_memories(spec)));
    }
    return found;
}

Soc::Soc(const SocSpec& spec, cpu_host::ControlListener& listener) {
    if (const auto problem = find_problem(spec)) refuse(problem->key, "{}", problem->message);
    parts_ = std::make_unique<Parts>("system", spec, listener);
}

Soc::~Soc() = default;

std::span<std::uint8_t> Soc::memory(std::uint64_t address, std::uint64_t bytes, Side side) {
    const auto [storage, offset] = parts_->locate(address, bytes, side);
    return bytes == 0 ? std::span<std::uint8_t>{} : storage->block(offset).subspan(offset, bytes);
}

void Soc::zero(std::uint64_t address, std::uint64_t bytes, Side side) {
    const auto [storage, offset] = parts_->locate(address, bytes, side);
    storage->zero(offset, bytes);
}

void Soc::scramble(std::uint32_t seed) {
    parts_->host_dram.storage().scramble(seed);
    parts_->sram.storage().scramble(seed + 1);
    if (parts_->card_dram) parts_->card_dram->storage().scramble(seed + 2);
}

void Soc::load(const cpu_host::ElfImage& firmware) {
    for (const cpu_host::ElfImage::Segment& segment : firmware.segments) {
        const auto [storage, offset] = parts_->find(segment.address, segment.size, Side::host);
        if (storage == nullptr) {
            refuse(firmware.name, "its {} bytes at {:#x} are not in memory: {}; link it for those addresses",
                   segment.size, segment.address, describe_memories(parts_->spec));
        }
        storage->write(offset, segment.content);
    }
}

std::uint32_t Soc::run(const cpu_host::ElfImage& firmware, std::uint32_t argument,
                       const std::function<void()>& loaded) {
    load(firmware);
    if (loaded) loaded();
    cpu_host::Host& host = parts_->host;
    host.boot(firmware, argument);
    if (const auto port = parts_->spec.host.gdb_port) {
        const auto monitor = [this](const std::string& command, cpu_host::DebugTarget& target) {
            return run_monitor_command(parts_->spec, command, target);
        };
        host.attach(parts_->debugger.emplace(*port, monitor));
        fmt::print(stderr, "waiting for GDB: target remote 127.0.0.1:{}\n", parts_->debugger->port());
    }
    try {
        bus::simulate();
    } catch (const SimulationFault& fault) {
        host.show_fault(fault.what());
        throw;
    }
    const std::optional<std::uint32_t> status = host.exit_status();
    if (!status) throw SimulationFault("deadlock: the host is held at " + host.position() + parts_->explain_silence());
    return *status;
}

void Soc::observe(const LayerObserver& observer) {
    for (core::Core& core : parts_->cores) core.observe(observer);
}

void Soc::name_layers(const core::LayerNamer& namer) {
    for (core::Core& core : parts_->cores) core.name_layers(namer);
}

std::uint64_t Soc::cycle() const { return parts_->spec.clock.cycles(bus::now()); }
std::uint64_t Soc::instructions() const { return parts_->host.instructions(); }
const std::string& Soc::console() const { return parts_->host.console(); }
std::vector<cpu_host::FunctionCost> Soc::profile() const { return parts_->host.profile(); }
bus::EventLog& Soc::events() { return parts_->events; }
dram::Statistics Soc::dram_statistics() const { return parts_->card_or_only_dram().statistics(); }
dram::Statistics Soc::sram_statistics() const { return parts_->sram.statistics(); }

std::vector<std::uint64_t> Soc::traffic_bytes() const {
    std::vector<std::uint64_t> bytes(parts_->spec.traffic.size());
    for (std::size_t index = 0; index < parts_->generators.size(); ++index) {
        bytes[index] = parts_->generators[index].bytes_moved();
    }
    return bytes;
}

}  // namespace dlavp::platform
