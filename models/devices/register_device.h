#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "dlavp/models/bus/extensions.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/devices/device.h"

namespace dlavp::devices {

/// A device whose registers are aligned 32-bit words. It answers every other transaction with the error that TLM has
/// for it.
class RegisterDevice : public Device {
public:
    tlm_utils::simple_target_socket<RegisterDevice> registers{"registers"};

    explicit RegisterDevice(const sc_core::sc_module_name& name) : Device(name) {
        registers.register_b_transport(this, &RegisterDevice::transport);
        registers.register_transport_dbg(this, &RegisterDevice::debug);
    }

protected:
    /// These give nothing, or false, where there is no such register. A debugger reads through `read` too.
    virtual std::optional<std::uint32_t> read(std::uint64_t offset) const = 0;
    virtual bool write(std::uint64_t offset, std::uint32_t value) = 0;
    /// Follows each read but a debugger's, for registers that change when they are read.
    virtual void after_read(std::uint64_t /*offset*/, std::uint32_t /*value*/) {}

    /// Comes before each access but a debugger's. By default it lets the kernel catch up with the initiator.
    virtual void synchronise(bus::Payload& /*payload*/, sc_core::sc_time& delay) {
        wait(delay);
        delay = sc_core::SC_ZERO_TIME;
    }
    virtual bool allows_length(unsigned bytes) const { return bytes == sizeof(std::uint32_t); }

    /// Returns the time of the present access.
    bus::Time access_time() const { return access_time_; }

private:
    tlm::tlm_response_status vet(const bus::Payload& payload) const {
        const unsigned length = payload.get_data_length();
        if (!allows_length(length) || payload.get_streaming_width() < length) return tlm::TLM_BURST_ERROR_RESPONSE;
        if (payload.get_address() % sizeof(std::uint32_t) != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
        const unsigned char* enables = payload.get_byte_enable_ptr();
        const unsigned count = enables != nullptr ? std::min(length, payload.get_byte_enable_length()) : 0;
        const bool whole = std::all_of(enables, enables + count, [](auto lane) { return lane == TLM_BYTE_ENABLED; });
        return whole ? tlm::TLM_OK_RESPONSE : tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    }

    bool access(bus::Payload& payload, bool by_debugger) {
        std::uint32_t word = 0;
        const std::size_t bytes = std::min<std::size_t>(payload.get_data_length(), sizeof word);
        if (payload.is_write()) {
            std::memcpy(&word, payload.get_data_ptr(), bytes);
            return write(payload.get_address(), word);
        }
        const std::optional<std::uint32_t> value = read(payload.get_address());
        if (value) std::memcpy(payload.get_data_ptr(), &*value, bytes);
        if (value && !by_debugger) after_read(payload.get_address(), *value);
        return value.has_value();
    }

    void transport(bus::Payload& payload, sc_core::sc_time& delay) {
        payload.set_response_status(vet(payload));
        if (!payload.is_response_ok() || payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;
        synchronise(payload, delay);
        access_time_ = bus::now() + bus::from_sc_time(delay);
        if (!access(payload, false)) payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }

    unsigned debug(bus::Payload& payload) {
        const auto* processor = payload.get_extension<bus::ProcessorExtension>();
        access_time_ = processor != nullptr ? processor->time : bus::now();
        const bool word =
            payload.get_data_length() == sizeof(std::uint32_t) && payload.get_address() % sizeof(std::uint32_t) == 0;
        return word && payload.is_read() && access(payload, true) ? payload.get_data_length() : 0;
    }

    bus::Time access_time_ = 0;
};

}  // namespace dlavp::devices
