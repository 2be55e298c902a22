#include "dlavp/models/devices/control.h"

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/support/error.h"

namespace dlavp::devices {

void Control::synchronise(bus::Payload& payload, sc_core::sc_time& delay) {
    // The listener takes the kernel's time for that of a marker.
    if (payload.is_write()) RegisterDevice::synchronise(payload, delay);
}

std::optional<std::uint32_t> Control::read(std::uint64_t offset) const {
    if (offset == DLAVP_CONTROL_RESULT) return result_;
    const std::uint64_t argument = (offset - DLAVP_CONTROL_ARGUMENT) / sizeof(std::uint32_t);
    return argument < arguments_.size() ? std::optional(arguments_[argument]) : std::nullopt;
}

bool Control::write(std::uint64_t offset, std::uint32_t value) {
    host_.note_progress();
    switch (offset) {
        case DLAVP_CONTROL_EXIT:
            host_.exit(value);
            break;
        case DLAVP_CONTROL_INFERENCE_START:
            listener_.inference_started(value);
            break;
        case DLAVP_CONTROL_INFERENCE_END:
            listener_.inference_ended(value);
            break;
        case DLAVP_CONTROL_OPERATOR_START:
            host_.set_in_operator(true);
            listener_.operator_started(value);
            break;
        case DLAVP_CONTROL_OPERATOR_END:
            host_.set_in_operator(false);
            listener_.operator_ended(value);
            break;
        case DLAVP_CONTROL_REGION_START:
            listener_.region_started(host_.read_string(value));
            break;
        case DLAVP_CONTROL_REGION_END:
            listener_.region_ended(host_.read_string(value));
            break;
        case DLAVP_CONTROL_NEXT_SAMPLE:
            result_ = listener_.next_sample(value);
            break;
        case DLAVP_CONTROL_CALL:
            result_ = listener_.call(value, arguments_);
            break;
        case DLAVP_CONTROL_FAULT:
            throw SimulationFault("firmware fault: " + host_.read_string(value));
        default:
            const std::uint64_t argument = (offset - DLAVP_CONTROL_ARGUMENT) / sizeof(std::uint32_t);
            if (argument >= arguments_.size()) return false;
            arguments_[argument] = value;
    }
    return true;
}

DLAVP_DEVICE(control, Control);

}  // namespace dlavp::devices
