#pragma once

#include <memory>

#include "dlavp/models/devices/device.h"
#include "dlavp/models/devices/dma_port.h"
#include "dlavp/platform/soc/soc_spec.h"

namespace dlavp::platform {

/// What all devices of a chip share.
struct DeviceServices {
    const SocSpec& spec;
    const devices::InterruptLines& lines;
    bus::RunControl& host;
    devices::ControlListener& listener;
    std::string console{};
    std::string latest_text{};  ///< This keeps the end of the console's text, however long that is.
};

/// Makes one device through the registry, and is the chip as that device sees it.
class DeviceSlot final : devices::Chip {
public:
    /// `key` is the device's place in the scenario. Throws InputError if the device and its entry disagree.
    DeviceSlot(DeviceSpec entry, std::string key, DeviceServices& services);

    const DeviceSpec spec;
    devices::Ports ports{};
    devices::ActivityRecorder recorder{};

    bool busy() const { return device_->busy(); }

private:
    std::uint64_t integer(const std::string& name, std::uint64_t fallback, std::uint64_t least,
                          std::uint64_t most) override;
    std::string text(const std::string& name, const std::string& fallback) override;
    bus::Clock clock() const override { return services_.spec.clock; }
    bus::Clock host_clock() const override { return services_.spec.host.clock; }
    const devices::InterruptLines& interrupt_lines() const override { return services_.lines; }
    bus::RunControl& host() override { return services_.host; }
    devices::ControlListener& listener() override { return services_.listener; }
    void print(char letter) override;
    void fault(const std::string& why) override;

    void check_entry() const;
    [[noreturn]] void refuse_entry(const std::string& member, const std::string& cause) const;

    std::string key_;
    DeviceServices& services_;
    std::vector<std::string> known_parameters_;
    std::unique_ptr<devices::Device> device_;
};

}  // namespace dlavp::platform
