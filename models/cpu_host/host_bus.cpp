#include "dlavp/models/cpu_host/host_bus.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "dlavp/models/bus/extensions.h"
#include "dlavp/models/bus/kernel_time.h"

namespace dlavp::cpu_host {

HostBus::HostBus(const HostParameters& parameters, ControlListener& listener,
                 std::function<std::uint32_t()> interrupt_lines)
    : parameters_(parameters),
      clock_(hart_, parameters.clock),
      devices_(listener, {.read_clock = [this] { return read_clock(); },
                          .interrupt_lines = std::move(interrupt_lines),
                          .read_string = [this](std::uint32_t address) { return read_string(address); }}) {
    if (parameters.ideal) clock_.set_cost(0);
    port_.regions_invalidated = [this] { hart_.close_windows(); };
}

void HostBus::synchronise() {
    sc_core::wait(bus::delay_until(clock_.now()));
    close_claimed_windows();
}

void HostBus::close_claimed_windows() {
    for (const bool write : {false, true}) {
        const Window& window = hart_.window(write);
        if (hazards_ != nullptr && hazards_->may_race(window.base, window.starts + 3, write))
            hart_.open_window(write, {});
    }
}

void HostBus::watch_stores(bool on) {
    watching_stores_ = on;
    hart_.close_windows();
}

std::optional<std::uint16_t> HostBus::fetch(std::uint32_t address) {
    std::array<std::uint8_t, 2> bytes{};
    if (address < DLAVP_SRAM_BASE || !port_.read(address, bytes)) return std::nullopt;
    return static_cast<std::uint16_t>(bytes[0] | bytes[1] << 8);
}

Environment::Reached HostBus::access(DataAccess& access) {
    if (Devices::holds(access.address)) return access_own_device(access) ? Reached::device : Reached::nothing;
    check_for_race(access);
    std::uint8_t* memory = port_.direct(access.address, access.bytes, access.write);
    if (memory == nullptr) return access_by_transport(access) ? Reached::device : Reached::nothing;
    if (access.write) {
        if (std::memcmp(memory, &access.value, access.bytes) != 0) ++changes_;
        std::memcpy(memory, &access.value, access.bytes);
    } else {
        std::memcpy(&access.value, memory, access.bytes);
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
    for (const std::uint64_t size : {1U << 31, 1U << 24, 1U << 20, 1U << 16, 1U << 12}) {
        const std::uint64_t aligned = access.address / size * size;
        const std::uint64_t first = std::max(region.first, aligned);
        const auto bytes = static_cast<std::uint32_t>(std::min(region.last, aligned + size - 1) - first + 1);
        if (bytes < 4 || (hazards_ != nullptr && hazards_->may_race(first, bytes, access.write))) continue;
        hart_.open_window(access.write,
                          {static_cast<std::uint32_t>(first), bytes - 3, region.bytes + (first - region.first)});
        return;
    }
}

bool HostBus::access_own_device(DataAccess& access) {
    hart_.stop();
    if (access.write) ++changes_;
    if (access.address == DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_PENDING) charge_for_polling();
    if (!Devices::is_control(access.address) || !access.write) return devices_.access(access);

    synchronise();
    last_marker_ = hart_.instructions();
    const bool accepted = devices_.access(access);
    if (!parameters_.ideal) clock_.set_cost(devices_.in_operator() ? 1 / parameters_.operator_speedup : 1);
    return accepted;
}

bool HostBus::access_by_transport(DataAccess& access) {
    bus::ProgramCounterExtension origin;
    origin.program_counter = hart_.registers().pc;
    bus::prepare(payload_, access.write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, access.address, &access.value,
                 access.bytes);
    const bus::Attached attached(payload_, origin);

    const bus::Time start = clock_.now();
    sc_core::sc_time delay = bus::delay_until(start);
    port_.socket->b_transport(payload_, delay);
    clock_.wait_until(bus::now() + bus::from_sc_time(delay));
    hart_.charge(parameters_.clock.cycles(clock_.now() - start));
    if (access.write) ++changes_;
    charge_for_polling();
    close_claimed_windows();
    hart_.stop();
    return payload_.is_response_ok();
}

void HostBus::missed(const Cache::Miss& miss) {
    if (parameters_.ideal || !parameters_.timed_misses) return;
    const bus::Time wait = clock_.scaled(move_line(tlm::TLM_READ_COMMAND, miss.line));
    // The victim leaves through a buffer, so the hart does not wait for it.
    if (miss.dirty_victim) move_line(tlm::TLM_WRITE_COMMAND, *miss.dirty_victim);
    const std::uint64_t cycles = parameters_.clock.cycles(wait);
    clock_.wait(parameters_.clock.time(cycles));
    hart_.charge(cycles);
    hart_.stop();
}

bus::Time HostBus::move_line(tlm::tlm_command command, std::uint32_t line) {
    const std::uint8_t* memory = port_.direct(line, Cache::line_bytes, false);
    if (memory == nullptr) return 0;
    std::array<std::uint8_t, Cache::line_bytes> data{};
    if (command == tlm::TLM_WRITE_COMMAND) std::copy_n(memory, data.size(), data.begin());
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
    // An ideal host that polls would otherwise keep time from passing.
    if (clock_.now() == last_poll_) clock_.wait(parameters_.clock.period);
    last_poll_ = clock_.now();
}

std::string HostBus::read_string(std::uint32_t address) {
    constexpr std::size_t longest = 1000;
    std::string text;
    std::uint8_t byte = 0;
    while (text.size() < longest && peek(address++, {&byte, 1}) && byte != 0) {
        text += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '?';
    }
    return text;
}

bool HostBus::peek(std::uint32_t address, std::span<std::uint8_t> bytes) {
    if (address >= DLAVP_SRAM_BASE) return port_.read(address, bytes);
    // Registers come in whole words.
    for (std::uint8_t& byte : bytes) {
        DataAccess word{address & ~3U, 4};
        bus::Payload payload;
        bus::prepare(payload, tlm::TLM_READ_COMMAND, word.address, &word.value, word.bytes);
        if (Devices::holds(address) ? !devices_.access(word) : port_.socket->transport_dbg(payload) != 4) return false;
        byte = static_cast<std::uint8_t>(word.value >> address++ % 4 * 8);
    }
    return true;
}

bool HostBus::poke(std::uint32_t address, std::span<const std::uint8_t> bytes) {
    hart_.blocks().flush();
    return !Devices::holds(address) && port_.write(address, bytes);
}

}  // namespace dlavp::cpu_host
