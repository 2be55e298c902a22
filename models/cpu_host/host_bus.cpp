#include "dlavp/models/cpu_host/host_bus.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/cpu_host/hart/float_unit.h"

namespace dlavp::cpu_host {
namespace {

/// Calls visit(physical address, part) for the bytes at a virtual address, and says whether all calls succeeded.
template <typename Byte, typename Visit>
bool for_each_page(const Mmu& mmu, std::uint64_t address, std::span<Byte> bytes, Visit visit) {
    while (!bytes.empty()) {
        const std::size_t count = std::min<std::size_t>(bytes.size(), page_bytes - address % page_bytes);
        const std::optional<std::uint64_t> physical = mmu.look_up(address);
        if (!physical || !visit(*physical, bytes.first(count))) return false;
        address += count;
        bytes = bytes.subspan(count);
    }
    return true;
}

}  // namespace

HostBus::HostBus(const HostParameters& parameters) : parameters_(parameters), clock_(hart_, parameters.clock) {
    processor_.period = parameters.clock.period;
    set_untimed(false);
    port_.regions_invalidated = [this] { hart_.close_windows(); };
}

void HostBus::set_untimed(bool untimed) {
    untimed_ = untimed || parameters_.ideal;
    clock_.set_cost(untimed_ ? 0 : 1);
}

void HostBus::synchronise() {
    sc_core::wait(bus::delay_until(clock_.now()));
    close_claimed_windows();
}

void HostBus::close_claimed_windows() {
    for (const bool write : {false, true}) {
        const Window& window = hart_.window(write);
        if (hazards_ != nullptr && hazards_->may_race(window.base, window.starts + Window::longest_access - 1, write))
            hart_.open_window(write, {});
    }
}

void HostBus::watch_stores(bool on) {
    watching_stores_ = on;
    hart_.close_windows();
}

std::optional<std::uint16_t> HostBus::fetch(std::uint64_t address) {
    std::array<std::uint8_t, 2> bytes{};
    if (address < DLAVP_SRAM_BASE || !port_.read(address, bytes)) return std::nullopt;
    return static_cast<std::uint16_t>(bytes[0] | bytes[1] << 8);
}

Environment::Reached HostBus::access(DataAccess& access) {
    check_for_race(access);
    std::uint8_t* bytes = port_.direct(access.address, access.bytes, access.write);
    if (bytes == nullptr) return access_device(access) ? Reached::device : Reached::nothing;
    if (access.write) {
        if (std::memcmp(bytes, &access.value, access.bytes) != 0) ++changes_;
        std::memcpy(bytes, &access.value, access.bytes);
    } else {
        std::memcpy(&access.value, bytes, access.bytes);
    }
    if (!watching_stores_) open_window(access);
    return Reached::memory;
}

void HostBus::check_for_race(const DataAccess& access) {
    if (hazards_ == nullptr || !hazards_->may_race(access.address, access.bytes, access.write)) return;
    const bus::Space space = access.address >= DLAVP_DRAM_BASE ? bus::Space::dram : bus::Space::sram;
    hazards_->check_host(space, access.address, access.bytes, access.write, hart_.registers().pc);
}

void HostBus::open_window(const DataAccess& access) {
    const bus::Initiator::Region region = port_.region(access.address, access.write);
    for (const std::uint64_t size : {1U << 31, 1U << 30, 1U << 24, 1U << 20, 1U << 16, 1U << 12}) {
        const std::uint64_t aligned = access.address / size * size;
        const std::uint64_t first = std::max(region.first, aligned);
        const auto bytes = static_cast<std::uint32_t>(std::min(region.last, aligned + size - 1) - first + 1);
        if (bytes < Window::longest_access || (hazards_ != nullptr && hazards_->may_race(first, bytes, access.write)))
            continue;
        hart_.open_window(access.write,
                          {first, bytes - (Window::longest_access - 1), region.bytes + (first - region.first)});
        return;
    }
}

/// The way to the registers is 32 bits wide, so a wider access goes as two.
bool HostBus::access_device(DataAccess& access) {
    if (access.bytes <= sizeof(std::uint32_t)) return access_by_transport(access);
    DataAccess low{access.address, sizeof(std::uint32_t), access.write, access.value & UINT32_MAX};
    DataAccess high{access.address + low.bytes, access.bytes - low.bytes, access.write, access.value >> 32};
    if (!access_by_transport(low) || !access_by_transport(high)) return false;
    access.value = high.value << 32 | low.value;
    return true;
}

bool HostBus::access_by_transport(DataAccess& access) {
    bus::ProgramCounterExtension origin;
    origin.program_counter = hart_.registers().pc;
    bus::prepare(payload_, access.write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, access.address, &access.value,
                 access.bytes);
    const bus::Attached attached(payload_, origin);

    const bus::Time start = processor_.time = clock_.now();
    processor_.core_local = processor_.read_clock = false;
    const bus::Attached attached_processor(payload_, processor_);
    sc_core::sc_time delay = bus::delay_until(start);
    port_.socket->b_transport(payload_, delay);
    clock_.wait_until(bus::now() + bus::from_sc_time(delay));
    if (access.write || processor_.read_clock) ++changes_;
    if (!processor_.core_local) {
        hart_.charge(parameters_.clock.cycles(clock_.now() - start));
        charge_for_polling();
    }
    close_claimed_windows();
    hart_.stop();
    return payload_.is_response_ok();
}

void HostBus::missed(const Cache::Miss& miss) {
    if (untimed_ || !parameters_.timed_misses) return;
    const bus::Time wait = clock_.scaled(move_line(tlm::TLM_READ_COMMAND, miss.line));
    // The victim leaves through a buffer, so the hart does not wait for it.
    if (miss.dirty_victim) move_line(tlm::TLM_WRITE_COMMAND, *miss.dirty_victim);
    const std::uint64_t cycles = parameters_.clock.cycles(wait);
    clock_.wait(parameters_.clock.time(cycles));
    hart_.charge(cycles);
    hart_.stop();
}

bus::Time HostBus::move_line(tlm::tlm_command command, std::uint64_t line) {
    const std::uint8_t* bytes = port_.direct(line, Cache::line_bytes, false);
    if (bytes == nullptr) return 0;
    std::array<std::uint8_t, Cache::line_bytes> data{};
    if (command == tlm::TLM_WRITE_COMMAND) std::copy_n(bytes, data.size(), data.begin());
    bus::TimingOnlyExtension timing_only;
    bus::prepare(payload_, command, line, data.data(), Cache::line_bytes);
    const bus::Attached attached(payload_, timing_only);

    const bus::Time start = std::max(clock_.now(), bus::now());
    sc_core::sc_time delay = bus::delay_until(start);
    port_.socket->b_transport(payload_, delay);
    return bus::now() + bus::from_sc_time(delay) - start;
}

std::uint64_t HostBus::read_clock() {
    ++changes_;
    charge_for_polling();
    return clock_.cycles();
}

void HostBus::charge_for_polling() {
    processor_.time = clock_.now();
    processor_.poll();
    clock_.wait_until(processor_.time);
}

static_assert(first_float == DebugTarget::pc_register + 1);

std::uint64_t HostBus::read_register(unsigned number) {
    return hart_.as_address(number == pc_register ? hart_.registers().pc : hart_.registers().x.at(number));
}

void HostBus::write_register(unsigned number, std::uint64_t value) {
    Hart::Registers& registers = hart_.registers();
    if (number == pc_register) registers.pc = hart_.as_address(value) & ~std::uint64_t{1};
    if (number > pc_register) registers.x.at(number) = facts(isa()).float_bytes == 4 ? boxed(value) : value;
    if (number < pc_register && number != 0) registers.x.at(number) = hart_.as_content(value);
}

std::uint64_t HostBus::read_csr(unsigned number) { return hart_.state().read(number, {}).value_or(0); }

std::optional<DebugTarget::Access> HostBus::next_access() {
    const std::optional<DataAccess> next = hart_.next_access();
    return next ? std::optional(Access{next->address, next->bytes, next->write}) : std::nullopt;
}

bool HostBus::peek(std::uint64_t address, std::span<std::uint8_t> bytes) {
    return for_each_page(hart_.mmu(), address, bytes,
                         [&](std::uint64_t physical, auto part) { return peek_physical(physical, part); });
}

bool HostBus::peek_physical(std::uint64_t address, std::span<std::uint8_t> bytes) {
    if (address >= DLAVP_SRAM_BASE) return port_.read(address, bytes);
    bus::Payload payload;
    bus::ProcessorExtension processor;
    processor.time = clock_.now();
    const bus::Attached attached(payload, processor);
    // Registers come in whole words.
    for (std::uint8_t& byte : bytes) {
        std::uint32_t word = 0;
        bus::prepare(payload, tlm::TLM_READ_COMMAND, address - address % sizeof word, &word, sizeof word);
        if (port_.socket->transport_dbg(payload) != sizeof word) return false;
        byte = static_cast<std::uint8_t>(word >> address++ % sizeof word * 8);
    }
    return true;
}

bool HostBus::poke(std::uint64_t address, std::span<const std::uint8_t> bytes) {
    hart_.blocks().flush();
    return for_each_page(hart_.mmu(), address, bytes, [&](std::uint64_t physical, auto part) {
        // A write to the control device would act in the debugger's stead, such as ending the run.
        return physical >= DLAVP_CONTROL_BASE + DLAVP_DEVICE_SIZE && port_.write(physical, part);
    });
}

}  // namespace dlavp::cpu_host
