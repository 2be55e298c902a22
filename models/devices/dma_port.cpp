#include "dlavp/models/devices/dma_port.h"

#include <algorithm>

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"

namespace dlavp::devices {
namespace {

constexpr std::uint32_t dma_burst_bytes = 64;
/// The interconnect arbitrates between whole chunks, so a long transaction must not be one.
constexpr std::uint32_t dma_chunk_bytes = 1024;

DmaTransfer joined(const DmaTransfer& one, const DmaTransfer& other) {
    return {std::min(one.start, other.start), std::max(one.end, other.end), one.bytes_read + other.bytes_read,
            one.bytes_written + other.bytes_written};
}

/// Returns a byte enable for each of so many bytes from `offset` on, or none if the payload has none.
std::vector<std::uint8_t> enables_of(const bus::Payload& payload, std::uint64_t offset, std::uint32_t bytes) {
    const unsigned length = payload.get_byte_enable_ptr() != nullptr ? payload.get_byte_enable_length() : 0;
    std::vector<std::uint8_t> enables(length != 0 ? bytes : 0);
    for (std::uint8_t& enable : enables) enable = payload.get_byte_enable_ptr()[offset++ % length];
    return enables;
}

/// Answers a transaction that is not to reach memory, and says whether it was one.
bool answer_at_once(bus::Payload& payload) {
    const bool malformed = payload.get_data_length() == 0 || payload.get_streaming_width() < payload.get_data_length();
    if (!malformed && payload.get_command() != tlm::TLM_IGNORE_COMMAND) return false;
    payload.set_response_status(malformed ? tlm::TLM_BURST_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE);
    return true;
}

}  // namespace

void ActivityRecorder::add(const DmaTransfer& transfer) {
    activity.bytes_read += transfer.bytes_read;
    activity.bytes_written += transfer.bytes_written;
    std::vector<DmaTransfer>& list = activity.transfers;
    if (recorded_ == group_ * DeviceActivity::most_transfers) {
        for (std::size_t i = 0; i < list.size() / 2; ++i) list[i] = joined(list[2 * i], list[2 * i + 1]);
        list.resize(list.size() / 2);
        group_ *= 2;
    }
    if (recorded_++ % group_ == 0) return list.push_back(transfer);
    list.back() = joined(list.back(), transfer);
}

DmaPort::DmaPort(const sc_core::sc_module_name& name, bus::Clock clock, ActivityRecorder& recorder,
                 bus::HazardTracker* hazards)
    : sc_module(name),
      clock_(clock),
      recorder_(recorder),
      hazards_(hazards),
      port_("port", [this](const auto& response) { answered(response); }) {
    in.bind(*this);
    port_.socket.bind(out);
    bus::spawn_method(starting_.get_event(), [this] {
        while (Transaction* transaction = starting_.get_next_transaction()) start(*transaction);
    });
    bus::spawn_method(finishing_.get_event(), [this] {
        while (Transaction* transaction = finishing_.get_next_transaction()) finish(*transaction);
    });
    bus::spawn_method(response_ended_, [this] {
        responding_ = false;
        respond();
    });
}

void DmaPort::b_transport(bus::Payload& payload, sc_core::sc_time& delay) {
    if (answer_at_once(payload)) return;
    sc_core::sc_event finished;
    accept(payload, delay, &finished);
    wait(finished);
    delay = sc_core::SC_ZERO_TIME;
}

tlm::tlm_sync_enum DmaPort::nb_transport_fw(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) {
        response_ended_.notify(delay);
        return tlm::TLM_COMPLETED;
    }
    if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
    if (answer_at_once(payload)) return tlm::TLM_COMPLETED;
    accept(payload, delay, nullptr);
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
}

void DmaPort::accept(bus::Payload& payload, const sc_core::sc_time& delay, sc_core::sc_event* blocked_caller) {
    const std::uint32_t number = recorder_.next_number();
    starting_.notify(open_[number] = {&payload, blocked_caller, number}, delay);
}

void DmaPort::start(Transaction& transaction) {
    const bus::Payload& payload = *transaction.payload;
    const std::uint64_t address = payload.get_address();
    const std::uint64_t length = payload.get_data_length();
    if (hazards_ != nullptr) {
        const bus::Space space = address >= DLAVP_DRAM_BASE ? bus::Space::dram : bus::Space::sram;
        hazards_->claim(party(), transaction.number, {.write = payload.is_write(), .range = {space, address, length}});
    }
    transaction.start = bus::now();
    transaction.unanswered = bus::divide_up(length, dma_chunk_bytes);
    for (std::uint64_t offset = 0; offset < length; offset += dma_chunk_bytes) {
        const auto bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(dma_chunk_bytes, length - offset));
        port_.transfer({address + offset, bytes, payload.is_write(), bus::now(), {.beat_bytes = dma_burst_bytes}},
                       transaction.number, {payload.get_data_ptr() + offset, payload.is_write() ? bytes : 0},
                       enables_of(payload, offset, bytes));
    }
}

void DmaPort::answered(const bus::Initiator::Response& response) {
    Transaction& transaction = open_.at(static_cast<std::uint32_t>(response.tag));
    const bus::Payload& payload = *transaction.payload;
    if (response.ok && payload.is_read()) {
        const std::uint64_t offset = response.chunk.address - payload.get_address();
        const std::vector<std::uint8_t> enables = enables_of(payload, offset, response.chunk.bytes);
        for (std::size_t i = 0; i < response.data.size(); ++i) {
            if (enables.empty() || enables[i] == TLM_BYTE_ENABLED)
                payload.get_data_ptr()[offset + i] = response.data[i];
        }
    }
    transaction.failed = transaction.failed || !response.ok;
    transaction.end = std::max(transaction.end, response.times.last_beat);
    if (--transaction.unanswered == 0) finishing_.notify(transaction, bus::delay_until(transaction.end));
}

void DmaPort::finish(Transaction& transaction) {
    bus::Payload& payload = *transaction.payload;
    if (hazards_ != nullptr) hazards_->release(party(), transaction.number);
    payload.set_response_status(transaction.failed ? tlm::TLM_ADDRESS_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE);
    if (!transaction.failed) {
        DmaTransfer transfer{clock_.cycles(transaction.start), clock_.cycles(bus::now())};
        (payload.is_write() ? transfer.bytes_written : transfer.bytes_read) = payload.get_data_length();
        recorder_.add(transfer);
    }
    if (transaction.blocked_caller != nullptr) {
        transaction.blocked_caller->notify();
    } else {
        responses_.push_back(&payload);
    }
    open_.erase(std::uint32_t{transaction.number});
    respond();
}

void DmaPort::respond() {
    if (responding_ || responses_.empty()) return;
    bus::Payload& payload = *responses_.front();
    responses_.pop_front();
    responding_ = true;
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    if (in->nb_transport_bw(payload, phase, delay) != tlm::TLM_ACCEPTED) response_ended_.notify(delay);
}

}  // namespace dlavp::devices
