#pragma once

#include <memory>
#include <string>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/models/nvdla/rtl/adapter/dlavp_rtl.h"

namespace dlavp::rtl {

/// The engines that a job uses, as a sum of dlavp_rtl_engine.
std::uint32_t engines_of(const arch::Job& job);

/// One instance of the design in a plug-in.
class Plugin {
public:
    /// Throws InputError if the file is no plug-in of this version, or its ports do not suit the configuration.
    Plugin(const std::string& path, const arch::Config& config);

    const std::string& path() const { return path_; }
    bool has(std::uint32_t engines) const { return (interface_->engines & engines) == engines; }
    bool is_whole(const arch::Config& config) const;
    bool can_record() const { return interface_->record != nullptr; }

    void cycle(dlavp_rtl_pins& pins) { interface_->cycle(design_.get(), &pins); }
    /// Throws InputError if the file cannot be written.
    void start_recording(const std::string& file);
    void stop_recording() { interface_->record(design_.get(), nullptr); }

private:
    std::string path_;
    const dlavp_rtl_plugin* interface_;
    std::unique_ptr<void, void (*)(void*)> design_;
};

}  // namespace dlavp::rtl
