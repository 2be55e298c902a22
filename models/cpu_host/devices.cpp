#include "dlavp/models/cpu_host/devices.h"

#include "dlavp/models/cpu_host/hart/machine_state.h"

namespace dlavp::cpu_host {

bool Devices::access(DataAccess& access) {
    // Printing a char is the one narrow access that firmware is likely to make.
    const bool prints = access.address == DLAVP_CONSOLE_BASE + DLAVP_CONSOLE_DATA;
    if (!prints && (access.bytes != 4 || access.address % 4 != 0)) return false;
    if (access.write) return write(access.address, access.value);
    const std::optional<std::uint32_t> value = read(access.address);
    access.value = value.value_or(0);
    return value.has_value();
}

std::uint32_t Devices::pending(std::uint64_t cycle) const {
    return (cycle >= compare_ ? timer_interrupt_bit : 0) |
           (enabled_lines_ != 0 && (wires_.interrupt_lines() & enabled_lines_) != 0 ? external_interrupt_bit : 0);
}

std::optional<std::uint32_t> Devices::read(std::uint32_t address) const {
    switch (address) {
        case DLAVP_TIMER_BASE + DLAVP_TIMER_TIME_LOW:
            return static_cast<std::uint32_t>(wires_.read_clock());
        case DLAVP_TIMER_BASE + DLAVP_TIMER_TIME_HIGH:
            return static_cast<std::uint32_t>(wires_.read_clock() >> 32);
        case DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_LOW:
            return static_cast<std::uint32_t>(compare_);
        case DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_HIGH:
            return static_cast<std::uint32_t>(compare_ >> 32);
        case DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_PENDING:
            return wires_.interrupt_lines();
        case DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE:
            return enabled_lines_;
        case DLAVP_CONTROL_BASE + DLAVP_CONTROL_RESULT:
            return result_;
        default:
            break;
    }
    const std::uint32_t argument = (address - DLAVP_CONTROL_BASE - DLAVP_CONTROL_ARGUMENT) / 4;
    return argument < arguments_.size() ? std::optional(arguments_[argument]) : std::nullopt;
}

bool Devices::write(std::uint32_t address, std::uint32_t value) {
    switch (address) {
        case DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_LOW:
            compare_ = compare_ >> 32 << 32 | value;
            break;
        case DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_HIGH:
            compare_ = std::uint64_t{value} << 32 | (compare_ & 0xffffffff);
            break;
        case DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE:
            enabled_lines_ = value;
            break;
        case DLAVP_CONSOLE_BASE + DLAVP_CONSOLE_DATA:
            if (console_.size() < longest_console) console_ += static_cast<char>(value);
            break;
        default:
            return is_control(address) && write_control(address - DLAVP_CONTROL_BASE, value);
    }
    return true;
}

bool Devices::write_control(std::uint32_t offset, std::uint32_t value) {
    switch (offset) {
        case DLAVP_CONTROL_EXIT:
            exit_status_ = value;
            break;
        case DLAVP_CONTROL_INFERENCE_START:
            listener_.inference_started(value);
            break;
        case DLAVP_CONTROL_INFERENCE_END:
            listener_.inference_ended(value);
            break;
        case DLAVP_CONTROL_OPERATOR_START:
            in_operator_ = true;
            listener_.operator_started(value);
            break;
        case DLAVP_CONTROL_OPERATOR_END:
            in_operator_ = false;
            listener_.operator_ended(value);
            break;
        case DLAVP_CONTROL_REGION_START:
            listener_.region_started(wires_.read_string(value));
            break;
        case DLAVP_CONTROL_REGION_END:
            listener_.region_ended(wires_.read_string(value));
            break;
        case DLAVP_CONTROL_NEXT_SAMPLE:
            result_ = listener_.next_sample(value);
            break;
        case DLAVP_CONTROL_CALL:
            result_ = listener_.call(value, arguments_);
            break;
        case DLAVP_CONTROL_FAULT:
            complaint_ = wires_.read_string(value);
            break;
        default:
            const std::uint32_t argument = (offset - DLAVP_CONTROL_ARGUMENT) / 4;
            if (argument >= arguments_.size()) return false;
            arguments_[argument] = value;
    }
    return true;
}

}  // namespace dlavp::cpu_host
