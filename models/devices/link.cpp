#include "dlavp/models/devices/link.h"

#include <algorithm>

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/support/error.h"

namespace dlavp::devices {
namespace {

constexpr std::uint32_t link_packet_bytes = 64;
constexpr std::uint32_t link_piece_bytes = 2048;
constexpr std::size_t most_queued_copies = 1 << 16;

}  // namespace

Link::Link(const sc_core::sc_module_name& name, Chip& chip)
    : RegisterDevice(name),
      spec_{chip.integer(LinkSpec::bandwidth_parameter, LinkSpec{}.bytes_per_second, 1, UINT64_MAX / 2),
            chip.integer(LinkSpec::latency_parameter, LinkSpec{}.latency, 0, bus::second)},
      ports_{bus::Initiator("host_port", [this](const auto& response) { answered(response); }),
             bus::Initiator("card_port", [this](const auto& response) { answered(response); })} {
    ports_[0].socket.bind(host);
    ports_[1].socket.bind(card);
    bus::spawn_thread([this] { serve(0); });
    bus::spawn_thread([this] { serve(1); });
    bus::spawn_method(interrupt_changed_, [this] { interrupt.write(raised_); });
}

std::optional<std::uint32_t> Link::read(std::uint64_t offset) const {
    switch (offset) {
        case DLAVP_LINK_HOST_ADDRESS:
            return host_address_;
        case DLAVP_LINK_CARD_ADDRESS:
            return card_address_;
        case DLAVP_LINK_TO_CARD_DONE:
            return directions_[0].done;
        case DLAVP_LINK_TO_HOST_DONE:
            return directions_[1].done;
        default:
            return std::nullopt;
    }
}

bool Link::write(std::uint64_t offset, std::uint32_t value) {
    const auto queue = [](Direction& direction, const Copy& copy) {
        if (direction.copies.size() == most_queued_copies) return false;
        direction.copies.push_back(copy);
        direction.changed.notify(sc_core::SC_ZERO_TIME);
        return true;
    };
    switch (offset) {
        case DLAVP_LINK_HOST_ADDRESS:
            host_address_ = value;
            return true;
        case DLAVP_LINK_CARD_ADDRESS:
            card_address_ = value;
            return true;
        case DLAVP_LINK_TO_CARD:
            return queue(directions_[0], {host_address_, card_address_, value});
        case DLAVP_LINK_TO_HOST:
            return queue(directions_[1], {card_address_, host_address_, value});
        case DLAVP_LINK_CLEAR:
            raised_ = false;
            interrupt_changed_.notify();
            return true;
        default:
            return false;
    }
}

void Link::serve(std::size_t index) {
    Direction& direction = directions_[index];
    while (true) {
        while (direction.copies.empty()) sc_core::wait(direction.changed);
        const Copy copy = direction.copies.front();
        time_copy(index, copy);
        // The timed transactions have found any bus error.
        std::array<std::uint8_t, link_piece_bytes> buffer{};
        for (std::uint32_t done = 0; done < copy.bytes; done += link_piece_bytes) {
            const auto piece = std::span(buffer).first(std::min(link_piece_bytes, copy.bytes - done));
            ports_[index].read(std::uint64_t{copy.from} + done, piece);
            ports_[1 - index].write(std::uint64_t{copy.to} + done, piece);
        }
        direction.copies.pop_front();
        ++direction.done;
        raised_ = true;
        interrupt_changed_.notify();
    }
}

void Link::time_copy(std::size_t index, const Copy& copy) {
    Direction& direction = directions_[index];
    const bus::ChunkShape shape{.beat_bytes = link_packet_bytes,
                                .pace = bus::divide_up(link_packet_bytes * bus::second, spec_.bytes_per_second)};
    for (std::uint64_t done = 0; done < copy.bytes; done += link_piece_bytes) {
        const auto bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(link_piece_bytes, copy.bytes - done));
        const bus::Chunk fetch{copy.from + done, bytes, false, bus::now(), shape};
        ++direction.unanswered_reads;
        ports_[index].time(fetch, index);
        while (direction.unanswered_reads != 0) sc_core::wait(direction.changed);

        const bus::Time spread = direction.read.last_beat - direction.read.first_beat;
        bus::Chunk store{copy.to + done, bytes, true, direction.read.first_beat + shape.pace + spec_.latency, shape};
        store.shape.pace = std::max(shape.pace, spread / fetch.beats());
        ++direction.unanswered_writes;
        ports_[1 - index].time(store, index);
        sc_core::wait(bus::delay_until(fetch.start + fetch.beats() * store.shape.pace));
    }
    while (direction.unanswered_writes != 0) sc_core::wait(direction.changed);
    sc_core::wait(bus::delay_until(direction.written));
}

void Link::answered(const bus::Initiator::Response& response) {
    if (!response.ok) {
        throw SimulationFault(fmt::format("bus error: the link copies {} {:#x}, where there is no DRAM",
                                          response.chunk.write ? "to" : "from", response.chunk.address));
    }
    Direction& direction = directions_[response.tag];
    if (response.chunk.write) {
        direction.written = std::max(direction.written, response.times.last_beat);
        --direction.unanswered_writes;
    } else {
        direction.read = response.times;
        --direction.unanswered_reads;
    }
    direction.changed.notify();
}

DLAVP_DEVICE(link, Link);

}  // namespace dlavp::devices
