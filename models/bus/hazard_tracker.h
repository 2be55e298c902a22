#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "dlavp/models/bus/event_log.h"
#include "dlavp/models/bus/range.h"

namespace dlavp::bus {

/// Finds races on memory. Values do not travel with the cores' timed transactions, so a race would not show in them.
/// A hardware layer claims each of its ranges for as long as its DMA may touch it, and a device claims each transfer
/// while it lasts. Two claims, or a claim and a host access, race if they share a byte and either writes. One party's
/// own claims never do, so that it may work in place.
class HazardTracker {
public:
    struct Party {
        std::uint32_t core = 0;
        std::uint64_t layer = 0;
        const char* engine = "";
        const char* device = nullptr;  ///< A device's name stands in place of the members above.
    };

    /// This is a variable of the firmware's.
    struct Object {
        std::string name{};
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
    };

    /// Lets messages name variables, which must be in the order of their addresses and then their sizes. A claim that
    /// starts in one and runs past its end is then a fault if it writes, and a warning if it reads.
    void know_objects(std::vector<Object> objects, EventLog& warnings) {
        objects_ = std::move(objects);
        warnings_ = &warnings;
    }

    /// What to add to the message of a race, such as the last register accesses.
    void set_context(std::function<std::string()> context) { context_ = std::move(context); }

    /// Throws SimulationFault, naming both parties, if the claim races with an open one. `stage` groups the claims
    /// that end together.
    void claim(const Party& party, std::uint32_t stage, const Access& access);
    void release(const Party& party, std::uint32_t stage);

    /// Quick enough for every load and store: false means that `check_host` would find nothing.
    bool may_race(std::uint64_t address, std::uint32_t bytes, bool write) const {
        const Bounds& bounds = write ? claimed_ : written_;
        return address < bounds.end && address + bytes > bounds.begin;
    }
    /// Throws SimulationFault if the access races with an open claim.
    void check_host(Space space, std::uint64_t address, std::uint32_t bytes, bool write,
                    std::uint64_t program_counter) const;

private:
    struct Claim {
        Party party{};
        std::uint32_t stage = 0;
        Access access{};
    };
    struct Bounds {
        std::uint64_t begin = UINT64_MAX;
        std::uint64_t end = 0;
    };

    const Object* object_at(std::uint64_t address) const;
    void check_for_overrun(const Party& party, const Access& access) const;
    void widen_bounds(const Access& access);
    [[noreturn]] void report(const std::string& newcomer, const Claim& holder, std::uint64_t address) const;

    std::vector<Claim> claims_;
    std::vector<Object> objects_;
    EventLog* warnings_ = nullptr;
    Bounds claimed_;
    Bounds written_;
    std::function<std::string()> context_;
};

}  // namespace dlavp::bus
