#pragma once

#include "dlavp/models/cpu_host/host_bus.h"
#include "dlavp/models/cpu_host/processor.h"

namespace dlavp::cpu_host {

/// Runs a hart. It runs ahead of the kernel, but never past the kernel's next event, so decoupling costs no
/// accuracy.
class RiscvProcessor final : public Processor, private bus::RunControl {
public:
    RiscvProcessor(const sc_core::sc_module_name& name, const HostParameters& parameters);

    void connect(const bus::InterruptSource& source) override;
    void boot(const ElfImage& firmware, std::uint64_t argument) override;
    void report_to(const bus::HazardTracker& hazards) override { bus_.report_to(hazards); }
    void watch(DeadlockProbe probe) override { probe_ = std::move(probe); }
    void attach(Debugger& debugger) override;
    void set_untimed(bool untimed) override { bus_.set_untimed(untimed); }

    bus::RunControl& run_control() override { return *this; }
    DebugTarget& debug_target() override { return bus_; }

    std::optional<std::uint32_t> exit_status() const override { return exit_status_; }
    std::uint64_t instructions() const override { return hart_.instructions(); }
    std::vector<FunctionCost> profile() const override { return by_function(hart_.blocks().costs(), firmware_); }
    KernelTime kernel_time() const override { return kernel_time_; }
    std::string position() const override { return firmware_.describe(hart_.registers().pc); }

private:
    struct Input {
        std::uint32_t bit = 0;  ///< This is its bit in mip and mie.
        const bus::InterruptSource* source = nullptr;
    };

    void exit(std::uint32_t status) override { exit_status_ = status; }
    void note_progress() override { last_progress_ = hart_.instructions() + traps_; }
    void set_in_operator(bool inside) override;
    std::string read_string(std::uint64_t address) override;

    void run();
    void execute(std::uint64_t cycles);
    std::optional<Exception> run_and_account(std::uint64_t cycles);
    void sample_interrupts();
    void check_for_storm(Interrupt taken);
    bus::Time next_event_time() const;
    bus::Time timer_deadline() const;
    sc_core::sc_event_or_list waking_events() const;
    void sleep();
    bool nothing_can_happen();
    void check_for_endless_loop();
    [[noreturn]] void report_deadlock(const std::string& what) const;

    HostParameters parameters_;
    HostBus bus_;
    Hart& hart_ = bus_.hart();
    HostClock& clock_ = bus_.clock();
    ElfImage firmware_;  ///< Its segments are left out.
    std::vector<Input> inputs_;
    DeadlockProbe probe_;
    Debugger* debugger_ = nullptr;
    std::optional<std::uint32_t> exit_status_;
    std::uint64_t last_progress_ = 0;
    std::uint64_t traps_ = 0;
    std::uint32_t storm_bit_ = 0;  ///< This interrupt has been pending ever since it was last taken.
    std::uint32_t storm_length_ = 0;
    KernelTime kernel_time_{};
    bus::Time* account_ = nullptr;  ///< This is the part of kernel_time_ that grows above user mode.
    bool was_idle_ = false;
};

}  // namespace dlavp::cpu_host
