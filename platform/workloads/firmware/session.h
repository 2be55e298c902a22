#pragma once

#include <functional>
#include <map>
#include <optional>

#include "dlavp/platform/result/result.h"
#include "dlavp/platform/worker/channel.h"
#include "dlavp/platform/workloads/recorder.h"

namespace dlavp::platform {

/// Builds the chip, and follows the firmware's markers.
class FirmwareSession : protected devices::ControlListener {
public:
    explicit FirmwareSession(const SocSpec& spec);

    /// Calls `simulate` for the exit status. Sends the console's text, even before a fault, and then the measurements
    /// with a FirmwareRun.
    void report(Channel& channel, const std::function<std::uint32_t()>& simulate);

    Soc soc;

protected:
    void inference_started(std::uint32_t /*which*/) override;
    void inference_ended(std::uint32_t /*which*/) override;

private:
    static constexpr std::size_t most_layers = 20'000;
    static constexpr std::size_t most_regions = 1000;
    Measurements finish();
    void region_started(const std::string& name) override;
    void region_ended(const std::string& name) override;
    void add_layer(LayerRecord layer);

    std::map<std::string, FirmwareRun::Region> regions_;
    bool started_ = false;
    std::optional<Recorder> recorder_;
    Inference inference_;
    std::map<std::string, std::uint64_t> open_regions_;
};

}  // namespace dlavp::platform
