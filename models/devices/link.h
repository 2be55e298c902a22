#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "dlavp/models/bus/initiator.h"
#include "dlavp/models/devices/link_spec.h"
#include "dlavp/models/devices/register_device.h"

namespace dlavp::devices {

/// The copy engine between the host's DRAM and a card's, with the registers that memory_map.h gives it.
class Link final : public RegisterDevice {
public:
    bus::InitiatorSocket host{"host"};
    bus::InitiatorSocket card{"card"};
    sc_core::sc_out<bool> interrupt{"interrupt"};

    Link(const sc_core::sc_module_name& name, Chip& chip);

    Ports ports() override {
        return {.registers = &registers, .interrupt = &interrupt, .dma = &host, .card_dma = &card};
    }
    bool busy() const override { return !directions_[0].copies.empty() || !directions_[1].copies.empty(); }

private:
    struct Copy {
        std::uint32_t from = 0;
        std::uint32_t to = 0;
        std::uint32_t bytes = 0;
    };

    struct Direction {
        std::deque<Copy> copies{};  ///< The first is under way.
        std::uint32_t done = 0;
        bus::ChunkTimes read{};
        bus::Time written = 0;
        std::uint32_t unanswered_reads = 0;
        std::uint32_t unanswered_writes = 0;
        sc_core::sc_event changed{};
    };

    std::optional<std::uint32_t> read(std::uint64_t offset) const override;
    bool write(std::uint64_t offset, std::uint32_t value) override;
    void serve(std::size_t index);
    void time_copy(std::size_t index, const Copy& copy);
    void answered(const bus::Initiator::Response& response);

    LinkSpec spec_;
    std::array<bus::Initiator, 2> ports_;  ///< The host's comes before the card's.
    std::array<Direction, 2> directions_;  ///< The port that it reads is the index.
    std::uint32_t host_address_ = 0;
    std::uint32_t card_address_ = 0;
    bool raised_ = false;
    sc_core::sc_event interrupt_changed_;
};

}  // namespace dlavp::devices
