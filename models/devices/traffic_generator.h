#pragma once

#include <cstdint>
#include <deque>
#include <random>

#include "dlavp/models/bus/initiator.h"
#include "dlavp/models/devices/device.h"
#include "dlavp/models/devices/traffic_spec.h"

namespace dlavp::devices {

/// Asks for memory at a steady rate, for as long as the simulation runs. It changes no data.
class TrafficGenerator final : public Device {
public:
    bus::InitiatorSocket socket{"socket"};

    /// Its addresses are the footprint's bytes from `base` on.
    TrafficGenerator(const sc_core::sc_module_name& name, const TrafficSpec& spec, std::uint64_t base);

    Ports ports() override { return {.card_dma = &socket}; }
    bool busy() const override { return false; }

    /// Counts the requests whose last beat has passed.
    std::uint64_t bytes_moved() const;

private:
    void start_of_simulation() override;
    void issue();
    void answered(const bus::Initiator::Response& response);
    std::uint64_t next_offset();
    bus::Time window_opens() const;

    TrafficSpec spec_;
    std::uint64_t base_;
    std::uint32_t bursts_;  ///< A request has so many.
    bus::Time period_;
    bus::Initiator port_;
    sc_core::sc_event due_event_;
    std::mt19937_64 random_;
    std::uint64_t requests_ = 0;
    bus::Time due_ = 0;
    std::deque<bus::ChunkTimes> recent_;  ///< These requests hold the last window of bursts.
    std::uint64_t answered_ = 0;
};

}  // namespace dlavp::devices
