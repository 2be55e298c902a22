#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "dlavp/models/cpu_host/hart/block_cache.h"
#include "dlavp/models/cpu_host/hart/cache.h"
#include "dlavp/models/cpu_host/hart/environment.h"
#include "dlavp/models/cpu_host/hart/machine_state.h"

namespace dlavp::cpu_host {

/// An RV32IMC processor in machine mode. It counts its pipeline's cycles, and knows neither SystemC nor time.
class Hart {
public:
    struct Registers {
        std::array<std::uint32_t, discarded + 1> x{};
        std::uint32_t pc = 0;  ///< During a call to the environment, it points to the cause.

        bool operator==(const Registers&) const = default;
    };

    struct Exception {
        Cause cause = Cause::illegal_instruction;
        std::uint32_t value = 0;
    };

    explicit Hart(Environment& environment) : environment_(environment), blocks_(environment) {}

    /// Runs whole blocks, at least one, until `cycles` have passed or the outside has to act: after `stop`, a system
    /// instruction or an exception. An exception is returned, not taken, with `pc` at its instruction.
    std::optional<Exception> run(std::uint64_t cycles);
    /// Ends `run` after the present block.
    void stop() { stop_cycle_ = 0; }

    void take(const Exception& exception);
    /// Sets mip, and wakes up or takes an interrupt if it says so.
    void signal_interrupts(std::uint32_t pending);
    bool asleep() const { return asleep_; }

    void open_window(bool write, const Window& window) { (write ? stores_ : loads_) = window; }
    const Window& window(bool write) const { return write ? stores_ : loads_; }
    void close_windows() { loads_ = stores_ = Window{}; }
    /// Adds cycles that the present instruction waited outside the pipeline to the profile.
    void charge(std::uint64_t cycles) { block_->stalls += cycles; }

    Registers& registers() { return registers_; }
    MachineState& machine() { return machine_; }
    BlockCache& blocks() { return blocks_; }
    std::uint64_t cycle() const { return cycle_ + cycles_into_block_; }
    std::uint64_t instructions() const { return instructions_; }
    /// What the next instruction will load or store.
    std::optional<DataAccess> next_access();

private:
    void fetch_lines(const Block& block);
    void branch(const Step& step, bool taken);
    void retire(Block& block, std::uint32_t next_pc, unsigned stall = 0);
    void execute_system(Block& block, const Step& step);
    bool execute_csr(const Block& block, const Step& step);
    void raise(const Step& step, Cause cause, std::uint32_t value);

    template <typename Value>
    bool load(const Step& step);
    template <typename Value>
    bool store(const Step& step);
    bool access_outside(const Step& step, DataAccess& access);
    void touch_data(const Step& step, std::uint32_t address, bool write);
    void arrive_at(const Step& step);

    Registers registers_{};
    Window loads_{};
    Window stores_{};
    std::uint64_t cycle_ = 0;
    std::uint64_t stop_cycle_ = 0;
    std::uint64_t instructions_ = 0;
    std::uint32_t cycles_into_block_ = 0;
    Block* block_ = nullptr;
    bool asleep_ = false;
    std::optional<Exception> exception_{};
    Environment& environment_;
    MachineState machine_{};
    Cache data_cache_{};
    Cache instruction_cache_{};
    BlockCache blocks_;
};

}  // namespace dlavp::cpu_host
