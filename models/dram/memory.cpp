#include "dlavp/models/dram/memory.h"

#include <algorithm>

#include "dlavp/models/bus/extensions.h"
#include "dlavp/models/bus/kernel_time.h"

namespace dlavp::dram {

Memory::Memory(const sc_core::sc_module_name& name, std::uint64_t size, std::unique_ptr<MemoryTiming> timing)
    : sc_module(name), storage_(size), timing_(std::move(timing)) {
    socket.bind(*this);
}

void Memory::b_transport(bus::Payload& payload, sc_core::sc_time& delay) {
    if (!storage_.holds(payload.get_address(), payload.get_data_length())) {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    if (payload.get_streaming_width() < payload.get_data_length()) {
        payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
        return;
    }
    if (payload.get_command() != tlm::TLM_IGNORE_COMMAND && payload.get_data_length() != 0) {
        if (payload.get_extension<bus::TimingOnlyExtension>() == nullptr) move_data(payload);
        if (timing_) add_time(payload, delay);
    }
    payload.set_dmi_allowed(true);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

tlm::tlm_sync_enum Memory::nb_transport_fw(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
}

bool Memory::get_direct_mem_ptr(bus::Payload& payload, tlm::tlm_dmi& dmi) {
    const std::uint64_t address = payload.get_address();
    if (!storage_.holds(address, 1)) {
        dmi.set_start_address(storage_.size());
        return false;
    }
    const auto block = storage_.block(address);
    dmi.set_dmi_ptr(block.data());
    dmi.set_start_address(address - address % Storage::block_bytes);
    dmi.set_end_address(dmi.get_start_address() + block.size() - 1);
    dmi.allow_read_write();
    return true;
}

unsigned Memory::transport_dbg(bus::Payload& payload) {
    const std::uint64_t address = payload.get_address();
    if (address >= storage_.size() || payload.get_command() == tlm::TLM_IGNORE_COMMAND) return 0;
    const std::span data(payload.get_data_ptr(),
                         std::min<std::uint64_t>(payload.get_data_length(), storage_.size() - address));
    payload.is_write() ? storage_.write(address, data) : storage_.read(address, data);
    return static_cast<unsigned>(data.size());
}

void Memory::move_data(bus::Payload& payload) {
    const std::span data(payload.get_data_ptr(), payload.get_data_length());
    const auto move = [&](std::uint64_t offset, std::span<std::uint8_t> bytes) {
        const std::uint64_t address = payload.get_address() + offset;
        payload.is_write() ? storage_.write(address, bytes) : storage_.read(address, bytes);
    };
    const unsigned char* enables = payload.get_byte_enable_ptr();
    if (enables == nullptr || payload.get_byte_enable_length() == 0) return move(0, data);
    for (std::size_t i = 0; i < data.size(); ++i) {
        if (enables[i % payload.get_byte_enable_length()] == TLM_BYTE_ENABLED) move(i, data.subspan(i, 1));
    }
}

void Memory::add_time(bus::Payload& payload, sc_core::sc_time& delay) {
    auto* extension = payload.get_extension<bus::ChunkExtension>();
    const bus::Time now = bus::now();
    const bus::Chunk chunk{.address = payload.get_address(),
                           .bytes = payload.get_data_length(),
                           .write = payload.is_write(),
                           .start = now + bus::from_sc_time(delay),
                           .shape = extension != nullptr ? extension->shape : bus::ChunkShape{}};
    const bus::ChunkTimes times = timing_->reserve(chunk, now);
    if (extension != nullptr) {
        extension->times = times;
        extension->answered = true;
    }
    delay = bus::to_sc_time((extension != nullptr ? times.first_beat : times.last_beat) - now);
}

}  // namespace dlavp::dram
