#include "dlavp/models/devices/interrupt_controller.h"

#include <bit>

#include "dlavp/firmware/abi/memory_map.h"

namespace dlavp::devices {

std::uint32_t InterruptController::levels(std::uint32_t wanted) const {
    std::uint32_t high = 0;
    for (; wanted != 0; wanted &= wanted - 1) {
        const int line = std::countr_zero(wanted);
        if (lines_[line].read()) high |= 1U << line;
    }
    return high;
}

void InterruptController::add_events(sc_core::sc_event_or_list& events) const {
    for (std::uint32_t rest = enabled_; rest != 0; rest &= rest - 1) {
        events |= lines_[std::countr_zero(rest)].value_changed_event();
    }
}

void InterruptController::synchronise(bus::Payload& payload, sc_core::sc_time& delay) {
    auto* processor = payload.get_extension<bus::ProcessorExtension>();
    if (processor == nullptr || payload.get_address() != DLAVP_INTERRUPT_PENDING) return;
    processor->poll();
    delay = bus::delay_until(processor->time);
}

std::optional<std::uint32_t> InterruptController::read(std::uint64_t offset) const {
    if (offset == DLAVP_INTERRUPT_PENDING) return levels(UINT32_MAX);
    return offset == DLAVP_INTERRUPT_ENABLE ? std::optional(enabled_) : std::nullopt;
}

bool InterruptController::write(std::uint64_t offset, std::uint32_t value) {
    if (offset != DLAVP_INTERRUPT_ENABLE) return false;
    enabled_ = value;
    return true;
}

DLAVP_DEVICE(interrupt_controller, InterruptController);

}  // namespace dlavp::devices
