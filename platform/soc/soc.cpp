#include "dlavp/platform/soc/soc.h"

#include <algorithm>
#include <cstdio>
#include <deque>

#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/cpu_host/debug/gdb_stub.h"
#include "dlavp/models/cpu_host/processor.h"
#include "dlavp/models/devices/traffic_generator.h"
#include "dlavp/models/dram/cache.h"
#include "dlavp/models/dram/dram_timing.h"
#include "dlavp/models/dram/fixed_latency.h"
#include "dlavp/models/dram/memory.h"
#include "dlavp/models/interconnect/interconnect.h"
#include "dlavp/models/nvdla/core/core.h"
#include "dlavp/platform/soc/device_map.h"
#include "dlavp/platform/soc/device_slot.h"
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

/// The cache is on the cores' side of a link.
std::unique_ptr<dram::MemoryTiming> make_cached_dram_timing(const SocSpec& spec) {
    if (spec.mode == Mode::functional || spec.cache.size == 0) return make_dram_timing(spec);
    return std::make_unique<dram::Cache>(spec.cache, spec.interconnect.clock, make_dram_timing(spec));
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
            .handles_exceptions = spec.host.handles_exceptions,
            .isa = spec.host.isa};
}

core::CoreSpec core_spec(const SocSpec& spec, std::uint32_t index) {
    static_assert(static_cast<int>(Mode::timing) == static_cast<int>(core::Mode::timing));
    core::CoreSpec core{.config = spec.config,
                        .clock = spec.clock,
                        .mode = spec.mode,
                        .index = index,
                        .chunk_bytes = chunk_bytes_of(spec)};
    core.runs_ahead = spec.cores == 1 && spec.traffic.empty() && spec.devices.empty() && !spec.link &&
                      spec.cosimulation.plugin.empty();
    rtl::Cosimulation cosimulation = spec.cosimulation;
    cosimulation.latency = spec.dram.latency;
    add_cosimulation(core, cosimulation);
    return core;
}

std::string last_lines(const std::string& console) {
    constexpr std::size_t most_lines = 30;
    std::vector<std::string> lines = split(console, '\n');
    std::erase(lines, "");
    std::string text;
    for (const std::string& line : std::span(lines).last(std::min(lines.size(), most_lines))) {
        text += "\n  ";
        for (const char letter : line) text += letter >= ' ' && letter <= '~' ? letter : '?';
    }
    return text;
}

std::vector<bus::HazardTracker::Object> objects_of(const cpu_host::ElfImage& firmware) {
    std::vector<bus::HazardTracker::Object> objects;
    for (const cpu_host::ElfImage::Symbol& symbol : firmware.symbols) {
        if (symbol.size != 0) objects.push_back({symbol.readable_name(), symbol.address, symbol.size});
    }
    return objects;
}

void refuse_if(const std::optional<SpecProblem>& problem) {
    if (problem) throw InputError({.place = problem->key, .cause = problem->message, .key = problem->key});
}

}  // namespace

struct Soc::Parts : sc_core::sc_module {
    Parts(const sc_core::sc_module_name& name, const SocSpec& system, devices::ControlListener& listener);

    void add_cores();
    void add_devices();
    void wire();
    void connect_dma(std::size_t slot, bus::AnyInitiatorSocket* socket, const std::vector<Route>& routes,
                     bus::HazardTracker* tracker);
    void add_generators(const Route& memory);
    bool busy() const;
    void check_for_starvation() const;
    std::string explain_silence() const;
    std::string name_raised_lines() const;

    dram::Memory& card_or_only_dram() { return card_dram ? *card_dram : host_dram; }
    /// The storage that holds a whole range and the range's offset in it, or null.
    std::pair<dram::Storage*, std::uint64_t> find(std::uint64_t address, std::uint64_t bytes, Side side);
    std::pair<dram::Storage*, std::uint64_t> locate(std::uint64_t address, std::uint64_t bytes, Side side);

    SocSpec spec;
    bus::EventLog events{};
    bus::HazardTracker hazards{};
    std::unique_ptr<cpu_host::Processor> host;
    interconnect::Interconnect fabric;
    dram::Memory host_dram;
    dram::Memory sram;
    std::optional<dram::Memory> card_dram{};
    devices::InterruptLines lines{"interrupt", DLAVP_UART_LINE + 1};
    std::deque<sc_core::sc_signal<bool>> unused_lines{};
    DeviceServices services;
    std::deque<core::Core> cores{};
    std::deque<DeviceSlot> slots{};  ///< The standard devices come first, and then the scenario's.
    std::size_t standard_slots = 0;
    std::deque<devices::DmaPort> dma_ports{};
    std::deque<devices::TrafficGenerator> generators{};
    std::size_t own_initiators = 0;  ///< These are the interconnect's first ones, which are not generators.
    std::optional<cpu_host::GdbStub> debugger{};
};

Soc::Parts::Parts(const sc_core::sc_module_name& name, const SocSpec& system, devices::ControlListener& listener)
    : sc_module(name),
      spec(system),
      host(cpu_host::make_processor("host", host_parameters(spec))),
      fabric("interconnect", spec.interconnect),
      host_dram("dram", spec.dram.size, spec.link ? make_dram_timing(spec) : make_cached_dram_timing(spec)),
      sram("sram", spec.sram.size, make_sram_timing(spec)),
      services{spec, lines, host->run_control(), listener} {
    if (spec.link) {
        card_dram.emplace("card_dram", spec.dram.size, make_cached_dram_timing(spec));
    } else {
        host->report_to(hazards);
    }
    add_devices();
    add_cores();
    wire();
    hazards.set_context([this] { return "\n  the host is at " + host->position() + events.recent_registers(); });
    host->watch({.busy = [this] { return busy(); },
                 .explain_silence = [this] { return explain_silence(); },
                 .name_raised_lines = [this] { return name_raised_lines(); }});
}

void Soc::Parts::add_devices() {
    for (const DeviceSpec& device : standard_devices(spec)) slots.emplace_back(device, "platform", services);
    standard_slots = slots.size();
    std::vector<std::uint64_t> register_bytes;
    for (DeviceSpec device : spec.devices) {
        const std::size_t index = register_bytes.size();
        device.name = device_name(spec, index);
        slots.emplace_back(device, fmt::format("platform.devices.{}", index), services);
        register_bytes.push_back(slots.back().ports.register_bytes);
    }
    refuse_if(find_device_problem(spec, register_bytes));
    for (DeviceSlot& slot : slots) {
        for (const bus::InterruptSource* source : slot.ports.processor_interrupts) host->connect(*source);
        if (slot.ports.interrupt == nullptr) continue;
        slot.ports.interrupt->bind(slot.spec.irq ? lines[*slot.spec.irq] : unused_lines.emplace_back());
    }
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
    for (const DeviceSlot& slot : slots) {
        if (!slot.spec.base) continue;
        host_routes.push_back({.base = *slot.spec.base,
                               .size = slot.ports.register_bytes,
                               .target = fabric.add_target(*slot.ports.registers),
                               .core_local = slot.ports.core_local});
    }

    host->socket.bind(fabric.add_initiator(host_routes));
    for (core::Core& core : cores) {
        core.dbb.bind(fabric.add_initiator({to_dram}, spec.core_qos));
        core.sram.bind(fabric.add_initiator({to_sram}, spec.core_qos));
    }
    const std::vector<Route> card_side{to_dram, to_sram};
    for (std::size_t index = 0; index < slots.size(); ++index) {
        // The hazard tracker knows the cores' memories alone.
        connect_dma(index, slots[index].ports.dma, spec.link ? std::vector{to_host_dram} : card_side,
                    spec.link ? nullptr : &hazards);
        connect_dma(index, slots[index].ports.card_dma, card_side, &hazards);
    }
    own_initiators = fabric.initiators();
    if (spec.mode != Mode::functional) add_generators(to_dram);
}

/// The standard devices shape their own traffic, and the result has other fields for it.
void Soc::Parts::connect_dma(std::size_t slot, bus::AnyInitiatorSocket* socket, const std::vector<Route>& routes,
                             bus::HazardTracker* tracker) {
    if (socket == nullptr) return;
    bus::TargetSocket& initiator_port = fabric.add_initiator(routes, slots[slot].spec.qos);
    if (slot < standard_slots) return initiator_port.bind(*socket);
    devices::DmaPort& port =
        dma_ports.emplace_back(sc_core::sc_gen_unique_name("dma"), spec.clock, slots[slot].recorder, tracker);
    port.in.bind(*socket);
    port.out.bind(initiator_port);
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
    // Generators never rest, and a user's device may have a clock.
    if (generators.empty() && spec.devices.empty()) return sc_core::sc_pending_activity();
    check_for_starvation();
    return std::any_of(slots.begin(), slots.end(), [](const DeviceSlot& slot) { return slot.busy(); }) ||
           std::any_of(cores.begin(), cores.end(), [](const core::Core& core) { return core.busy(); });
}

void Soc::Parts::check_for_starvation() const {
    constexpr bus::Time longest_wait_ms = 20;
    if (spec.interconnect.arbitration != interconnect::Arbitration::priority) return;
    for (std::size_t initiator = 0; initiator < own_initiators; ++initiator) {
        if (fabric.longest_wait(initiator) < longest_wait_ms * bus::second / 1000) continue;
        throw SimulationFault(
            fmt::format("starvation: traffic of a higher priority has kept a request from DRAM for {} "
                        "ms; lower its bandwidth or priority, or use weighted arbitration",
                        longest_wait_ms));
    }
}

std::string Soc::Parts::explain_silence() const {
    std::string text;
    for (const core::Core& core : cores) text += "\n  " + core.explain_silence();
    for (std::size_t index = standard_slots; index < slots.size(); ++index) {
        text += fmt::format("\n  device '{}' says that it is {}", slots[index].spec.name,
                            slots[index].busy() ? "busy" : "not busy");
    }
    return text + events.recent_registers();
}

std::string Soc::Parts::name_raised_lines() const {
    std::vector<std::string> names;
    for (std::size_t core = 0; core < cores.size(); ++core) {
        if (lines[core].read())
            names.push_back(fmt::format("core {} (write the bits of GLB.S_INTR_STATUS back to it)", core));
    }
    for (const DeviceSlot& slot : slots) {
        if (slot.spec.irq && lines[*slot.spec.irq].read()) names.push_back("'" + slot.spec.name + "'");
    }
    return join(names, " and ");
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

Soc::Soc(const SocSpec& spec, devices::ControlListener& listener) {
    refuse_if(find_problem(spec));
    parts_ = std::make_unique<Parts>("system", spec, listener);
}

Soc::~Soc() = default;

std::span<std::uint8_t> Soc::memory(std::uint64_t address, std::uint64_t bytes, Side side) {
    static_assert(dram::Storage::block_bytes >= DLAVP_DRAM_MAX_SIZE);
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

std::uint32_t Soc::run(const cpu_host::ElfImage& firmware, std::uint64_t argument,
                       const std::function<void()>& loaded) {
    load(firmware);
    if (loaded) loaded();
    cpu_host::Processor& host = *parts_->host;
    host.boot(firmware, argument);
    // Across a link the cores have a memory of their own, which holds none of the firmware.
    if (!parts_->spec.link) parts_->hazards.know_objects(objects_of(firmware), parts_->events);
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
        if (parts_->debugger) parts_->debugger->faulted(host.debug_target(), fault.what());
        const std::string lines = last_lines(parts_->services.latest_text);
        if (lines.empty()) throw;
        const std::string message = fmt::format("{}\nThe console's last lines:{}", fault.what(), lines);
        if (dynamic_cast<const InstructionLimitReached*>(&fault) != nullptr) throw InstructionLimitReached(message);
        throw SimulationFault(message);
    } catch (const sc_core::sc_report& report) {
        if (parts_->spec.devices.empty()) throw;
        throw SimulationFault(
            fmt::format("SystemC stopped, presumably for one of platform.devices: {}", report.what()));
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

cpu_host::DebugTarget& Soc::host() { return parts_->host->debug_target(); }
std::uint64_t Soc::cycle() const { return parts_->spec.clock.cycles(bus::now()); }
std::uint64_t Soc::instructions() const { return parts_->host->instructions(); }
const std::string& Soc::console() const { return parts_->services.console; }
void Soc::set_host_untimed(bool untimed) { parts_->host->set_untimed(untimed); }
std::vector<cpu_host::FunctionCost> Soc::profile() const { return parts_->host->profile(); }
cpu_host::KernelTime Soc::kernel_time() const { return parts_->host->kernel_time(); }
bus::EventLog& Soc::events() { return parts_->events; }
dram::Statistics Soc::dram_statistics() const { return parts_->card_or_only_dram().statistics(); }

std::vector<std::uint64_t> Soc::traffic_bytes() const {
    std::vector<std::uint64_t> bytes(parts_->spec.traffic.size());
    for (std::size_t index = 0; index < parts_->generators.size(); ++index) {
        bytes[index] = parts_->generators[index].bytes_moved();
    }
    return bytes;
}

std::vector<std::uint64_t> Soc::register_bytes() const {
    std::vector<std::uint64_t> bytes;
    for (std::size_t index = parts_->standard_slots; index < parts_->slots.size(); ++index) {
        bytes.push_back(parts_->slots[index].ports.register_bytes);
    }
    return bytes;
}

std::vector<devices::DeviceActivity> Soc::device_activity() const {
    std::vector<devices::DeviceActivity> activity;
    for (std::size_t index = parts_->standard_slots; index < parts_->slots.size(); ++index) {
        activity.push_back(parts_->slots[index].recorder.activity);
    }
    return activity;
}

}  // namespace dlavp::platform
