#include "dlavp/models/devices/uart.h"

#include "dlavp/models/bus/faults.h"

namespace dlavp::devices {
namespace {

constexpr std::uint32_t ier_received = 1, ier_empty = 2;
constexpr std::uint32_t iir_none = 1, iir_empty = 2, iir_received = 4, iir_fifos = 0xc0;
constexpr std::uint32_t lsr_ready = 1, lsr_empty = 0x60;
constexpr std::uint32_t msr_connected = 0xb0;

}  // namespace

Uart::Uart(const sc_core::sc_module_name& name, Chip& chip) : RegisterDevice(name), chip_(chip) {
    bus::spawn_method(changed_, [this] { interrupt.write(reason() != iir_none); });
    bus::spawn_thread([this] { listen(); });
}

void Uart::listen() {
    constexpr bus::Time between_looks = bus::second / 100;
    while (chip_.listener().has_terminal()) {
        wait(bus::to_sc_time(between_looks));
        // Input waits for a driver, which would discard what it found on opening the port.
        if ((enabled_ & ier_received) == 0 || !received_.empty()) continue;
        for (const char letter : chip_.listener().typed()) received_.push_back(letter);
        changed_.notify(sc_core::SC_ZERO_TIME);
    }
}

std::uint32_t Uart::reason() const {
    if ((enabled_ & ier_received) != 0 && !received_.empty()) return iir_received;
    return (enabled_ & ier_empty) != 0 && became_empty_ ? iir_empty : iir_none;
}

std::optional<std::uint32_t> Uart::read(std::uint64_t offset) const {
    if (shows_divisor(offset)) return divisor_[offset / 4];
    // In a loop DTR comes back as DSR, RTS as CTS, and the two outputs as RI and DCD.
    const std::uint32_t looped = (modem_control_ & 1) << 5 | (modem_control_ & 2) << 3 | (modem_control_ & 12) << 4;
    // clang-format off
    switch (offset) {
        case data: return received_.empty() ? 0 : static_cast<std::uint8_t>(received_.front());
        case ier: return enabled_;
        case iir_fcr: return reason() | (has_fifos_ ? iir_fifos : 0);
        case lcr: return line_control_;
        case mcr: return modem_control_;
        case lsr: return lsr_empty | (received_.empty() ? 0 : lsr_ready);
        case msr: return loops_back() ? looped : msr_connected;
        case scr: return scratch_;
        default: return std::nullopt;
    }
    // clang-format on
}

void Uart::after_read(std::uint64_t offset, std::uint32_t value) {
    if (offset == data && !shows_divisor(offset) && !received_.empty()) received_.pop_front();
    if (offset == iir_fcr && (value & ~iir_fifos) == iir_empty) became_empty_ = false;
    changed_.notify(sc_core::SC_ZERO_TIME);
}

bool Uart::write(std::uint64_t offset, std::uint32_t value) {
    const auto byte = static_cast<std::uint8_t>(value);
    if (shows_divisor(offset)) {
        divisor_[offset / 4] = byte;
        return true;
    }
    // clang-format off
    switch (offset) {
        case data: send(static_cast<char>(byte)); break;
        case ier:
            if ((byte & ~enabled_ & ier_empty) != 0) became_empty_ = true;
            enabled_ = byte % 16;
            break;
        case iir_fcr:
            has_fifos_ = (byte & 1) != 0;
            if ((byte & 2) != 0) received_.clear();
            break;
        case lcr: line_control_ = byte; break;
        case mcr: modem_control_ = byte % 32; break;
        case scr: scratch_ = byte; break;
        default: break;
    }
    // clang-format on
    changed_.notify(sc_core::SC_ZERO_TIME);
    return offset <= scr;
}

void Uart::send(char letter) {
    became_empty_ = true;
    if (loops_back()) return received_.push_back(letter);
    // Terminals need carriage returns, and the console's text does not.
    if (letter != '\r') chip_.print(letter);
    chip_.listener().shown(letter);
}

DLAVP_DEVICE(uart, Uart);

}  // namespace dlavp::devices
