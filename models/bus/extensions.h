#pragma once

#include <cstdint>
#include <tlm>

#include "dlavp/models/bus/chunk.h"

namespace dlavp::bus {

/// An ignorable extension that is copied as a value. Its owner keeps it: clear it from a payload before either dies.
template <typename Derived>
struct ValueExtension : tlm::tlm_extension<Derived> {
    tlm::tlm_extension_base* clone() const override { return new Derived(static_cast<const Derived&>(*this)); }
    void copy_from(const tlm::tlm_extension_base& other) override {
        static_cast<Derived&>(*this) = static_cast<const Derived&>(other);
    }
};

/// Marks a transaction as a run of bursts. A target that understands it fills in `times`, sets `answered`, and
/// responds at the first beat. Any other target responds when it has finished.
struct ChunkExtension : ValueExtension<ChunkExtension> {
    ChunkShape shape{};
    ChunkTimes times{};
    bool answered = false;
};

/// The transaction asks only for its timing: our memories leave the data alone.
struct TimingOnlyExtension : ValueExtension<TimingOnlyExtension> {};

/// The instruction that caused a transaction, for messages about it.
struct ProgramCounterExtension : ValueExtension<ProgramCounterExtension> {
    std::uint64_t program_counter = 0;
};

/// Goes with a processor's own accesses to registers.
struct ProcessorExtension : ValueExtension<ProcessorExtension> {
    Time time = 0;  ///< This is the processor's present, which is ahead of the kernel's.
    Time period = 0;
    Time last_poll = never;
    bool core_local = false;  ///< The interconnect sets this for a device that sits beside the processor.
    bool read_clock = false;  ///< A target sets this if its answer depends on the time.

    /// A second poll in one instant waits a cycle. An ideal host that polls would otherwise keep time from passing.
    void poll() {
        if (time == last_poll) time += period;
        last_poll = time;
    }
};

/// Lends a payload an extension for the length of a scope. A payload frees any that it still has when it dies.
template <typename Extension>
class Attached {
public:
    Attached(tlm::tlm_generic_payload& payload, Extension& extension) : payload_(payload) {
        payload.set_extension(&extension);
    }
    Attached(const Attached&) = delete;
    Attached& operator=(const Attached&) = delete;
    ~Attached() { payload_.clear_extension<Extension>(); }

private:
    tlm::tlm_generic_payload& payload_;
};

}  // namespace dlavp::bus
