#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "dlavp/models/cpu_host/hart/block_cache.h"
#include "dlavp/models/cpu_host/hart/cache.h"
#include "dlavp/models/cpu_host/hart/environment.h"
#include "dlavp/models/cpu_host/hart/mmu.h"
#include "dlavp/models/cpu_host/hart/privileged_state.h"

namespace dlavp::cpu_host {

/// A RISC-V processor of any Isa. It counts its pipeline's cycles, and knows neither SystemC nor time. hart.cpp has the
/// loop that runs instructions, hart_memory.cpp its uncommon accesses, and hart_system.cpp the system instructions.
class Hart {
public:
    struct Registers {
        std::array<std::uint64_t, register_count> x{};
        std::uint64_t pc = 0;  ///< Within calls to the environment, this is at the instruction that caused them.

        bool operator==(const Registers&) const = default;
    };

    Hart(Environment& environment, Isa isa);

    /// Runs whole blocks, at least one, until `cycles` have passed or the outside has to act: after `stop`, a system
    /// instruction or an exception. An exception is returned, not taken, with `pc` at its instruction.
    std::optional<Exception> run(std::uint64_t cycles);
    /// Ends `run` after the present block.
    void stop() { stop_cycle_ = 0; }

    void take(const Exception& exception);
    /// Sets the lines of mip, and wakes up if they say so. Returns the interrupt that it has taken, if any.
    std::optional<Interrupt> signal_interrupts(std::uint32_t lines);
    bool asleep() const { return asleep_; }
    /// Returns how many instructions had run when a handler last returned.
    std::uint64_t last_return() const { return last_return_; }

    void open_window(bool write, const Window& window) { (write ? stores_ : loads_) = window; }
    const Window& window(bool write) const { return write ? stores_ : loads_; }
    void close_windows() { loads_ = stores_ = Window{}; }
    /// Adds cycles that the present instruction waited outside the pipeline to the profile.
    void charge(std::uint64_t cycles) { block_->stalls += cycles; }

    Isa isa() const { return isa_; }
    Registers& registers() { return registers_; }
    const PrivilegedState& state() const { return state_; }
    const Mmu& mmu() const { return mmu_; }
    BlockCache& blocks() { return blocks_; }
    std::uint64_t cycle() const { return cycle_ + cycles_into_block_; }
    std::uint64_t instructions() const { return instructions_; }

    /// These turn a number into a register's content, and that into an address.
    std::uint64_t as_content(std::uint64_t value) const { return is_64_bit(isa_) ? value : sign_extended(value); }
    std::uint64_t as_address(std::uint64_t value) const { return is_64_bit(isa_) ? value : value & UINT32_MAX; }
    void write_csr(std::uint32_t number, std::uint64_t value, const PrivilegedState::Counters& counters);
    /// Returns what the next instruction will load or store.
    std::optional<DataAccess> next_access();

private:
    static constexpr std::uint64_t sign_extended(std::uint64_t word) {
        return static_cast<std::uint64_t>(static_cast<std::int32_t>(word));
    }

    /// The wide hart has 64-bit addresses, and an MMU.
    template <bool wide>
    void run_blocks();
    template <bool wide>
    bool find_block();
    template <bool wide, typename Value>
    std::uint8_t* reach(const Step& step, Use use);
    template <bool wide, typename Value>
    bool load(const Step& step);
    template <bool wide, typename Value>
    bool store(const Step& step);
    template <bool wide, typename Value>
    bool load_float(const Step& step);
    bool calculate_float(const Step& step);
    bool has_float_unit(const Step& step);
    void fetch_lines(const Block& block);
    void branch(bool taken);
    void retire(std::uint64_t next_pc, unsigned stall = 0);

    bool find_block_slowly();
    bool access_slowly(const Step& step, DataAccess& access);
    std::optional<std::uint64_t> translate(const Step& step, Use use, std::uint64_t address, unsigned bytes);
    bool access_physical(const Step& step, DataAccess& access, std::uint64_t physical);
    bool execute_atomic(const Step& step);
    void touch_data(const Step& step, std::uint64_t physical, bool write);
    void charge_walk_step(std::uint64_t physical);

    void execute_system(const Step& step);
    bool execute_csr(const Step& step);
    bool execute_privileged(const Step& step);
    void raise(const Step& step, Cause cause, std::uint64_t value);
    void enter_handler(std::uint64_t pc);
    void arrive_at(const Step& step);

    Registers registers_{};
    Window loads_{};
    Window stores_{};
    std::uint64_t cycle_ = 0;
    std::uint64_t stop_cycle_ = 0;
    std::uint64_t instructions_ = 0;
    std::uint32_t cycles_into_block_ = 0;
    Block* block_ = nullptr;
    Block unfetched_{};  ///< This takes the charges while the next block is not yet known.
    Isa isa_;
    bool asleep_ = false;
    std::uint64_t last_return_ = 0;
    std::optional<std::uint64_t> reservation_{};
    std::optional<Exception> exception_{};
    Environment& environment_;
    PrivilegedState state_;
    Mmu mmu_;
    Cache data_cache_{};
    Cache instruction_cache_{};
    BlockCache blocks_;
};

}  // namespace dlavp::cpu_host
