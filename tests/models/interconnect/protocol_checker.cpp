#include "protocol_checker.h"

#include <algorithm>

namespace dlavp::testing {

ProtocolChecker::ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    in.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
    out.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

void ProtocolChecker::require(bool holds, const char* rule) {
    if (!holds) broken_rules.insert(rule);
}

void ProtocolChecker::check_new(const bus::Payload& payload) {
    require(!open_.contains(&payload), "a payload is in one transaction at a time");
    require(payload.get_data_ptr() != nullptr && payload.get_data_length() != 0, "a request has data");
    require(payload.get_streaming_width() != 0, "the streaming width is set");
    require(payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() != 0,
            "byte enables have a length");
    require(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE, "a request's status is incomplete");
    require(!payload.is_dmi_allowed(), "a request does not allow DMI");
}

void ProtocolChecker::enter(bus::Payload& payload, tlm::tlm_phase phase, const sc_core::sc_time& delay) {
    const sc_core::sc_time time = sc_core::sc_time_stamp() + delay;
    if (phase == tlm::BEGIN_REQ || phase == tlm::BEGIN_RESP) {
        const auto excludes = [&](const auto& other) { return other.second.phase == phase; };
        require(std::none_of(open_.begin(), open_.end(), excludes), "one request and one response at a time");
    }
    if (phase == tlm::BEGIN_REQ) {
        check_new(payload);
        require(payload.has_mm() && payload.get_ref_count() > 0, "a non-blocking payload has a memory manager");
        open_[&payload] = {phase, time, payload.get_command(), payload.get_data_ptr(), payload.get_data_length()};
        return;
    }
    if (!open_.contains(&payload)) return require(false, "a transaction starts with BEGIN_REQ");
    Open& open = open_[&payload];
    require(phase > open.phase && (phase != tlm::END_RESP || open.phase == tlm::BEGIN_RESP), "phases come in order");
    require(time >= open.time, "a transaction's time does not go back");
    require(phase != tlm::BEGIN_RESP || payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE,
            "a response has a status");
    open.phase = phase;
    open.time = time;
}

void ProtocolChecker::complete(bus::Payload& payload, const sc_core::sc_time& delay) {
    if (!open_.contains(&payload)) return;
    const Open& open = open_[&payload];
    require(sc_core::sc_time_stamp() + delay >= open.time, "a transaction's time does not go back");
    require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, "a response has a status");
    require(payload.get_command() == open.command && payload.get_data_ptr() == open.data &&
                payload.get_data_length() == open.length,
            "only the initiator sets command, data pointer and length");
    open_.erase(&payload);
    ++completed;
}

template <typename Call>
tlm::tlm_sync_enum ProtocolChecker::pass(bool forward, bus::Payload& payload, tlm::tlm_phase& phase,
                                         sc_core::sc_time& delay, Call call) {
    const auto from_initiator = [](const tlm::tlm_phase& sent) {
        return sent == tlm::BEGIN_REQ || sent == tlm::END_RESP;
    };
    require(from_initiator(phase) == forward, "each phase comes from its own side");
    enter(payload, phase, delay);
    const tlm::tlm_phase sent = phase;
    const auto sent_delay = delay.value();
    const tlm::tlm_sync_enum status = call();
    if (status == tlm::TLM_ACCEPTED)
        require(phase == sent && delay.value() == sent_delay, "TLM_ACCEPTED changes nothing");
    if (status == tlm::TLM_UPDATED) {
        require(from_initiator(phase) != forward, "each phase comes from its own side");
        enter(payload, phase, delay);
    }
    if (status == tlm::TLM_COMPLETED || phase == tlm::END_RESP) complete(payload, delay);
    return status;
}

tlm::tlm_sync_enum ProtocolChecker::nb_transport_fw(bus::Payload& payload, tlm::tlm_phase& phase,
                                                    sc_core::sc_time& delay) {
    return pass(true, payload, phase, delay, [&] { return out->nb_transport_fw(payload, phase, delay); });
}

tlm::tlm_sync_enum ProtocolChecker::nb_transport_bw(bus::Payload& payload, tlm::tlm_phase& phase,
                                                    sc_core::sc_time& delay) {
    return pass(false, payload, phase, delay, [&] { return in->nb_transport_bw(payload, phase, delay); });
}

void ProtocolChecker::b_transport(bus::Payload& payload, sc_core::sc_time& delay) {
    require(sc_core::sc_get_current_process_handle().proc_kind() != sc_core::SC_METHOD_PROC_,
            "blocking calls come from threads");
    check_new(payload);
    open_[&payload] = {tlm::UNINITIALIZED_PHASE, sc_core::sc_time_stamp() + delay, payload.get_command(),
                       payload.get_data_ptr(), payload.get_data_length()};
    out->b_transport(payload, delay);
    complete(payload, delay);
}

bool ProtocolChecker::get_direct_mem_ptr(bus::Payload& payload, tlm::tlm_dmi& dmi) {
    const std::uint64_t address = payload.get_address();
    require(dmi.get_dmi_ptr() == nullptr && dmi.is_none_allowed(), "a DMI descriptor starts out empty");
    const bool granted = out->get_direct_mem_ptr(payload, dmi);
    require(dmi.get_start_address() <= address && address <= dmi.get_end_address(), "a DMI region holds its address");
    require(!granted || dmi.get_dmi_ptr() != nullptr, "granted DMI has a pointer");
    return granted;
}

}  // namespace dlavp::testing
