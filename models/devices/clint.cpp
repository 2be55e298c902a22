#include "dlavp/models/devices/clint.h"

#include "dlavp/firmware/abi/memory_map.h"

namespace dlavp::devices {

Ports Clint::ports() {
    return {.registers = &registers,
            .register_bytes = DLAVP_CLINT_SIZE,
            .core_local = true,
            .processor_interrupts = {&alarm_, &software_}};
}

void Clint::synchronise(bus::Payload& payload, sc_core::sc_time& delay) {
    auto* processor = payload.get_extension<bus::ProcessorExtension>();
    if (processor == nullptr || payload.get_address() != mtime) return;
    processor->read_clock = true;
    processor->poll();
    delay = bus::delay_until(processor->time);
}

// The registers of harts that are not there read as zero.
std::optional<std::uint32_t> Clint::read(std::uint64_t offset) const {
    const std::uint64_t shift = offset % 8 * 8;
    if (offset / 8 == mtime / 8) return static_cast<std::uint32_t>(access_time() / clock_.period >> shift);
    if (offset / 8 == mtimecmp / 8) return static_cast<std::uint32_t>(compare_ >> shift);
    return offset == msip && software_.raised ? 1 : 0;
}

bool Clint::write(std::uint64_t offset, std::uint32_t value) {
    if (offset == msip) software_.raised = (value & 1) != 0;
    if (offset / 8 != mtimecmp / 8) return true;
    const std::uint64_t shift = offset % 8 * 8;
    compare_ = (compare_ & ~(std::uint64_t{UINT32_MAX} << shift)) | std::uint64_t{value} << shift;
    alarm_.time = compare_ < bus::never / clock_.period ? clock_.time(compare_) : bus::never;
    return true;
}

DLAVP_DEVICE(clint, Clint);

}  // namespace dlavp::devices
