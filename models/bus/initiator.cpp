#include "dlavp/models/bus/initiator.h"

#include <algorithm>
#include <cstring>

#include "dlavp/models/bus/extensions.h"
#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"

namespace dlavp::bus {

struct Initiator::Transaction : Payload {
    explicit Transaction(tlm::tlm_mm_interface* manager) : Payload(manager) { set_extension(&extension); }
    ~Transaction() override {
        clear_extension<ChunkExtension>();
        clear_extension<TimingOnlyExtension>();
    }

    std::uint64_t tag = 0;
    Chunk chunk{};
    ChunkExtension extension{};
    TimingOnlyExtension timing_only{};
    std::vector<std::uint8_t> data{};
    std::vector<std::uint8_t> enables{};
};

struct Initiator::Pool : tlm::tlm_mm_interface {
    Transaction& take() {
        if (spare.empty()) return *all.emplace_back(std::make_unique<Transaction>(this));
        Transaction& transaction = *spare.back();
        spare.pop_back();
        return transaction;
    }
    void free(Payload* payload) override {
        payload->reset();
        spare.push_back(static_cast<Transaction*>(payload));
    }

    std::vector<std::unique_ptr<Transaction>> all{};
    std::vector<Transaction*> spare{};
};

Initiator::Initiator(const char* name, Handler handler)
    : socket(name), handler_(std::move(handler)), pool_(std::make_unique<Pool>()) {
    socket.bind(*this);
    spawn_method(accepted_, [this] { send_waiting(); });
}

Initiator::~Initiator() = default;

Initiator::Transaction& Initiator::begin(const Chunk& chunk, std::uint64_t tag) {
    Transaction& transaction = pool_->take();
    transaction.acquire();
    transaction.tag = tag;
    transaction.chunk = chunk;
    transaction.extension.shape = chunk.shape;
    transaction.extension.answered = false;
    if (transaction.data.size() < chunk.bytes) transaction.data.resize(chunk.bytes);
    prepare(transaction, chunk.write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, chunk.address,
            transaction.data.data(), chunk.bytes);
    return transaction;
}

void Initiator::time(const Chunk& chunk, std::uint64_t tag) {
    Transaction& transaction = begin(chunk, tag);
    transaction.set_extension(&transaction.timing_only);
    // If this fails, so will the write, which reports it.
    if (chunk.write) read(chunk.address, std::span(transaction.data).first(chunk.bytes));
    waiting_.push_back(&transaction);
    send_waiting();
}

void Initiator::transfer(const Chunk& chunk, std::uint64_t tag, std::span<const std::uint8_t> data,
                         std::span<const std::uint8_t> enables) {
    sc_assert(data.size() == (chunk.write ? chunk.bytes : 0));
    Transaction& transaction = begin(chunk, tag);
    transaction.clear_extension<TimingOnlyExtension>();
    std::copy(data.begin(), data.end(), transaction.data.begin());
    if (!enables.empty()) {
        transaction.enables.assign(enables.begin(), enables.end());
        transaction.set_byte_enable_ptr(transaction.enables.data());
        transaction.set_byte_enable_length(static_cast<unsigned>(enables.size()));
    }
    waiting_.push_back(&transaction);
    send_waiting();
}

void Initiator::send_waiting() {
    if (sending_) return;
    sending_ = true;
    while (unaccepted_ == nullptr && !waiting_.empty()) {
        if (now() < accepted_at_) {
            accepted_.notify(delay_until(accepted_at_));
            break;
        }
        Transaction& transaction = *waiting_.front();
        waiting_.pop_front();
        send(transaction);
    }
    sending_ = false;
}

void Initiator::send(Transaction& transaction) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = delay_until(transaction.chunk.start);
    if (socket.size() == 0) return finish(transaction, delay);
    unaccepted_ = &transaction;
    const sc_core::sc_time offered = delay;
    const tlm::tlm_sync_enum status = socket->nb_transport_fw(transaction, phase, delay);
    if (status == tlm::TLM_ACCEPTED) return;
    unaccepted_ = nullptr;
    // A response implies the end of its request, except from a target that has booked the chunk's beats.
    if (delay > offered && !transaction.extension.answered) accepted_at_ = now() + from_sc_time(delay);
    if (status == tlm::TLM_UPDATED && phase == tlm::END_REQ) return;
    if (status == tlm::TLM_UPDATED) {
        phase = tlm::END_RESP;
        sc_core::sc_time end = delay;
        socket->nb_transport_fw(transaction, phase, end);
    }
    finish(transaction, delay);
}

tlm::tlm_sync_enum Initiator::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
    auto& transaction = static_cast<Transaction&>(payload);
    if (&transaction == unaccepted_) {
        unaccepted_ = nullptr;
        if (!transaction.extension.answered) accepted_at_ = now() + from_sc_time(delay);
        if (!waiting_.empty()) accepted_.notify(delay_until(accepted_at_));
    }
    if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
    finish(transaction, delay);
    return tlm::TLM_COMPLETED;
}

void Initiator::finish(Transaction& transaction, const sc_core::sc_time& delay) {
    const Time end = now() + from_sc_time(delay);
    const bool shaped = transaction.extension.answered;
    handler_({.tag = transaction.tag,
              .chunk = transaction.chunk,
              .times = shaped ? transaction.extension.times : ChunkTimes{end, end, 0},
              .ok = transaction.is_response_ok(),
              .shaped = shaped,
              .data = std::span(transaction.data).first(transaction.chunk.bytes)});
    transaction.release();
}

Initiator::Region Initiator::region(std::uint64_t address, bool for_writing) {
    for (const Region& known : regions_) {
        if (known.first > address || address > known.last) continue;
        if (known.bytes == nullptr || (for_writing ? known.writable : known.readable)) return known;
    }
    if (socket.size() == 0) return {address, address};
    Payload payload;
    prepare(payload, for_writing ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, address, nullptr, 0);
    tlm::tlm_dmi dmi;
    const bool granted = socket->get_direct_mem_ptr(payload, dmi);
    const Region found{dmi.get_start_address(), dmi.get_end_address(), granted ? dmi.get_dmi_ptr() : nullptr,
                       granted && dmi.is_read_allowed(), granted && dmi.is_write_allowed()};
    const bool holds = found.first <= address && address <= found.last;
    if (!holds || (granted && !(for_writing ? found.writable : found.readable))) return {address, address};
    // Targets that grant a page at a time must not make the search long.
    constexpr std::size_t most_regions = 32;
    if (regions_.size() == most_regions) regions_.erase(regions_.begin());
    return regions_.emplace_back(found);
}

std::uint8_t* Initiator::direct(std::uint64_t address, std::uint64_t bytes, bool for_writing) {
    const Region around = region(address, for_writing);
    if (around.bytes == nullptr || (bytes != 0 && bytes - 1 > around.last - address)) return nullptr;
    return around.bytes + (address - around.first);
}

void Initiator::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
    std::erase_if(regions_, [&](const Region& known) { return known.first <= last && first <= known.last; });
    if (regions_invalidated) regions_invalidated();
}

bool Initiator::read(std::uint64_t address, std::span<std::uint8_t> bytes) {
    return access(tlm::TLM_READ_COMMAND, address, bytes.data(), bytes.size());
}

bool Initiator::write(std::uint64_t address, std::span<const std::uint8_t> bytes) {
    // TLM has one pointer for both directions, and forbids a target to change a write's data.
    return access(tlm::TLM_WRITE_COMMAND, address, const_cast<std::uint8_t*>(bytes.data()), bytes.size());
}

bool Initiator::access(tlm::tlm_command command, std::uint64_t address, std::uint8_t* data, std::uint64_t bytes) {
    if (bytes == 0 || socket.size() == 0) return bytes == 0;
    const bool writing = command == tlm::TLM_WRITE_COMMAND;
    if (std::uint8_t* memory = direct(address, bytes, writing)) {
        std::memcpy(writing ? memory : data, writing ? data : memory, bytes);
        return true;
    }
    // No AXI burst crosses 4 KiB, so any memory can be expected to take that much.
    constexpr std::uint64_t page = 4096;
    Payload payload;
    for (std::uint64_t done = 0; done < bytes;) {
        const auto piece = static_cast<unsigned>(std::min(bytes - done, page - (address + done) % page));
        prepare(payload, command, address + done, data + done, piece);
        if (socket->transport_dbg(payload) != piece) {
            prepare(payload, command, address + done, data + done, piece);
            sc_core::sc_time ignored;
            socket->b_transport(payload, ignored);
            if (!payload.is_response_ok()) return false;
        }
        done += piece;
    }
    return true;
}

}  // namespace dlavp::bus
