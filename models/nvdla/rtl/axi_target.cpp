#include "dlavp/models/nvdla/rtl/axi_target.h"

#include <algorithm>
#include <bit>

namespace dlavp::rtl {

void AxiTarget::drive(dlavp_rtl_axi& pins, Cycles now) {
    if (reading_ == nullptr) reading_ = earliest(reads_, &timing::Reply::first, now);
    pins.read_valid = false;
    if (reading_ != nullptr) {
        pins.read_id = reading_->id;
        pins.read_last = reading_->sent + 1 == reading_->beats;
        pins.read_valid = !pins.read_last || reading_->due.last <= now;
        std::copy_n(&reading_->data[std::size_t{reading_->sent} * beat_bytes_], beat_bytes_, pins.read_data);
    }
    if (answering_ == nullptr) answering_ = earliest(writes_, &timing::Reply::last, now);
    pins.response_valid = answering_ != nullptr;
    if (answering_ != nullptr) pins.response_id = answering_->id;
}

void AxiTarget::sample(const dlavp_rtl_axi& pins, Cycles now, const Backing& backing) {
    if (pins.read_valid && pins.read_ready && ++reading_->sent == reading_->beats) close(reads_, reading_);
    if (pins.response_valid && pins.response_ready) close(writes_, answering_);
    if (const dlavp_rtl_axi_request& request = pins.read_request; request.valid) {
        Burst& burst = open(reads_, request);
        burst.data.resize(std::size_t{burst.beats} * beat_bytes_);
        backing.memory->read({ram_, first_beat(request)}, burst.data);
        traffic_.read_beats += burst.beats;
        issue(request, false, now, backing);
    }
    if (pins.write_request.valid) addresses_.push_back(pins.write_request);
    if (pins.write_valid) beats_.push_back({pins.write_strobe, Bytes(pins.write_data, pins.write_data + beat_bytes_)});
    while (!addresses_.empty() && beats_.size() > addresses_.front().length) {
        const dlavp_rtl_axi_request request = addresses_.front();
        addresses_.pop_front();
        for (std::uint64_t beat = 0; beat <= request.length; ++beat, beats_.pop_front()) {
            store(first_beat(request) + beat * beat_bytes_, beats_.front(), *backing.memory);
        }
        traffic_.write_beats += open(writes_, request).beats;
        issue(request, true, now, backing);
    }
}

void AxiTarget::reply(std::uint64_t tag, const timing::Reply& reply) {
    const auto found = bursts_.find(tag);
    if (found == bursts_.end()) return;
    Burst& burst = found->second;
    burst.due = reply;
    // The memory hears of a write at its last beat, so the others have had their cycles on the port already.
    if (burst.data.empty()) burst.due.last = std::max(reply.first, reply.last - (burst.beats - 1));
}

AxiTarget::Burst& AxiTarget::open(Streams& streams, const dlavp_rtl_axi_request& request) {
    streams[request.id].push_back(next_tag_);
    return bursts_[next_tag_] = {.id = request.id, .beats = request.length + 1U};
}

/// For the burst that has just been opened.
void AxiTarget::issue(const dlavp_rtl_axi_request& request, bool write, Cycles now, const Backing& backing) {
    const std::uint32_t beats = request.length + 1U;
    backing.port->issue({.tag = next_tag_++,
                         .client = static_cast<timing::Client>(request.id),
                         .write = write,
                         .at = {ram_, first_beat(request)},
                         .beats = beats,
                         .beat_bytes = beat_bytes_,
                         .burst_beats = beats,
                         .window = beats},
                        now);
}

void AxiTarget::close(Streams& streams, Burst*& burst) {
    std::deque<std::uint64_t>& stream = streams[burst->id];
    bursts_.erase(stream.front());
    stream.pop_front();
    burst = nullptr;
}

/// Of the bursts that are due and first of their ID, the one that was asked for first.
AxiTarget::Burst* AxiTarget::earliest(const Streams& streams, Cycles timing::Reply::*moment, Cycles now) {
    std::uint64_t oldest = UINT64_MAX;
    for (const auto& [id, tags] : streams) {
        if (!tags.empty() && bursts_.at(tags.front()).due.*moment <= now) oldest = std::min(oldest, tags.front());
    }
    return oldest == UINT64_MAX ? nullptr : &bursts_.at(oldest);
}

void AxiTarget::store(std::uint64_t address, const WriteBeat& beat, datapath::Memory& memory) const {
    for (std::uint32_t first = 0; first < beat_bytes_; ++first) {
        const auto enabled = std::min<std::uint32_t>(std::countr_one(beat.strobe >> first), beat_bytes_ - first);
        if (enabled != 0) memory.write({ram_, address + first}, std::span(beat.data).subspan(first, enabled));
        first += enabled;
    }
}

}  // namespace dlavp::rtl
