#include "dlavp/models/devices/timer.h"

#include "dlavp/firmware/abi/memory_map.h"

namespace dlavp::devices {

void Timer::synchronise(bus::Payload& payload, sc_core::sc_time& delay) {
    auto* processor = payload.get_extension<bus::ProcessorExtension>();
    if (processor == nullptr || payload.get_address() > DLAVP_TIMER_TIME_HIGH) return;
    processor->read_clock = true;
    processor->poll();
    delay = bus::delay_until(processor->time);
}

std::optional<std::uint32_t> Timer::read(std::uint64_t offset) const {
    const std::uint64_t time = access_time() / clock_.period;
    switch (offset) {
        case DLAVP_TIMER_TIME_LOW:
            return static_cast<std::uint32_t>(time);
        case DLAVP_TIMER_TIME_HIGH:
            return static_cast<std::uint32_t>(time >> 32);
        case DLAVP_TIMER_COMPARE_LOW:
            return static_cast<std::uint32_t>(compare_);
        case DLAVP_TIMER_COMPARE_HIGH:
            return static_cast<std::uint32_t>(compare_ >> 32);
        default:
            return std::nullopt;
    }
}

bool Timer::write(std::uint64_t offset, std::uint32_t value) {
    if (offset != DLAVP_TIMER_COMPARE_LOW && offset != DLAVP_TIMER_COMPARE_HIGH) return false;
    const unsigned shift = offset == DLAVP_TIMER_COMPARE_HIGH ? 32 : 0;
    compare_ = (compare_ & ~(std::uint64_t{UINT32_MAX} << shift)) | std::uint64_t{value} << shift;
    alarm_ = compare_ < bus::never / clock_.period ? clock_.time(compare_) : bus::never;
    return true;
}

DLAVP_DEVICE(timer, Timer);

}  // namespace dlavp::devices
