#pragma once

#include <systemc>
#include <tlm>

namespace dlavp::bus {

/// Every socket has TLM's default width, so that any two bind. Real widths are parameters of the timing.
/// An initiator that is left unbound gets a bus error for every access.
using InitiatorSocket = tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;
using TargetSocket = tlm::tlm_target_socket<>;
/// Any initiator socket of the base protocol is one of these, the simple ones of tlm_utils included.
using AnyInitiatorSocket = tlm::tlm_base_initiator_socket_b<>;
using Payload = tlm::tlm_generic_payload;

/// Prepares a payload for a plain access of `bytes` consecutive bytes.
inline void prepare(Payload& payload, tlm::tlm_command command, std::uint64_t address, void* data, unsigned bytes) {
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(static_cast<unsigned char*>(data));
    payload.set_data_length(bytes);
    payload.set_streaming_width(bytes);
    payload.set_byte_enable_ptr(nullptr);
    payload.set_dmi_allowed(false);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

}  // namespace dlavp::bus
