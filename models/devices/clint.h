#pragma once

#include "dlavp/models/devices/register_device.h"

namespace dlavp::devices {

/// SiFive's core-local interruptor for one hart. Its mtime counts the host's cycles, and cannot be set.
class Clint final : public RegisterDevice {
public:
    static constexpr std::uint64_t msip = 0;
    static constexpr std::uint64_t mtimecmp = 0x4000;
    static constexpr std::uint64_t mtime = 0xbff8;

    Clint(const sc_core::sc_module_name& name, Chip& chip) : RegisterDevice(name), clock_(chip.host_clock()) {}

    Ports ports() override;
    bool busy() const override { return false; }

private:
    struct Alarm final : bus::InterruptSource {
        bus::InterruptInput input() const override { return bus::InterruptInput::timer; }
        bool is_raised(bus::Time at) const override { return at >= time; }
        bus::Time rises_at() const override { return time; }

        bus::Time time = bus::never;
    };
    struct Software final : bus::InterruptSource {
        bus::InterruptInput input() const override { return bus::InterruptInput::software; }
        bool is_raised(bus::Time /*at*/) const override { return raised; }

        bool raised = false;
    };

    std::optional<std::uint32_t> read(std::uint64_t offset) const override;
    bool write(std::uint64_t offset, std::uint32_t value) override;
    void synchronise(bus::Payload& payload, sc_core::sc_time& delay) override;

    bus::Clock clock_;
    std::uint64_t compare_ = UINT64_MAX;
    Alarm alarm_;
    Software software_;
};

}  // namespace dlavp::devices
