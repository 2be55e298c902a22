#include "dlavp/models/bus/hazard_tracker.h"

#include <algorithm>

#include "dlavp/support/error.h"

namespace dlavp::bus {
namespace {

bool same_party(const HazardTracker::Party& one, const HazardTracker::Party& other) {
    return one.core == other.core && one.layer == other.layer && one.device == other.device;
}

std::string describe_claim(const HazardTracker::Party& party, const Access& access) {
    if (party.device != nullptr) {
        return fmt::format("device '{}' {} {:#x}..{:#x}", party.device, access.write ? "writes" : "reads",
                           access.range.address, access.range.end() - 1);
    }
    return fmt::format("layer {} ({}) on core {} {} its {} at {:#x}..{:#x}", party.layer, party.engine, party.core,
                       access.write ? "writes" : "reads", access.role, access.range.address, access.range.end() - 1);
}

}  // namespace

const HazardTracker::Object* HazardTracker::object_at(std::uint64_t address) const {
    const auto after = std::upper_bound(objects_.begin(), objects_.end(), address,
                                        [](std::uint64_t at, const Object& object) { return at < object.address; });
    if (after == objects_.begin()) return nullptr;
    const Object& object = *std::prev(after);
    return address - object.address < object.bytes ? &object : nullptr;
}

void HazardTracker::check_for_overrun(const Party& party, const Access& access) const {
    const Object* object = object_at(access.range.address);
    if (object == nullptr || access.range.end() - object->address <= object->bytes) return;
    const std::string message = fmt::format(
        "overrun: {}, which is {} bytes past the end of '{}' ({} bytes at {:#x})", describe_claim(party, access),
        access.range.end() - object->address - object->bytes, object->name, object->bytes, object->address);
    if (!access.write) return warnings_->warn(message);
    throw SimulationFault(message + ".\n  Enlarge the variable, or correct the size or strides." +
                          (context_ ? context_() : ""));
}

void HazardTracker::claim(const Party& party, std::uint32_t stage, const Access& access) {
    check_for_overrun(party, access);
    for (const Claim& open : claims_) {
        if (same_party(open.party, party) || !(open.access.write || access.write)) continue;
        if (const auto address = shared_address(open.access.range, access.range)) {
            report(describe_claim(party, access), open, *address);
        }
    }
    claims_.push_back({party, stage, access});
    widen_bounds(access);
}

void HazardTracker::release(const Party& party, std::uint32_t stage) {
    const auto ends = [&](const Claim& open) { return same_party(open.party, party) && open.stage == stage; };
    if (std::erase_if(claims_, ends) == 0) return;
    claimed_ = written_ = {};
    for (const Claim& open : claims_) widen_bounds(open.access);
}

void HazardTracker::check_host(Space space, std::uint64_t address, std::uint32_t bytes, bool write,
                               std::uint64_t program_counter) const {
    for (const Claim& open : claims_) {
        if (!(open.access.write || write)) continue;
        if (const auto shared = shared_address(open.access.range, {space, address, bytes})) {
            report(fmt::format("the host {} it at pc {:#010x}", write ? "writes" : "reads", program_counter), open,
                   *shared);
        }
    }
}

void HazardTracker::widen_bounds(const Access& access) {
    const auto widen = [&](Bounds& bounds) {
        bounds = {std::min(bounds.begin, access.range.address), std::max(bounds.end, access.range.end())};
    };
    widen(claimed_);
    if (access.write) widen(written_);
}

void HazardTracker::report(const std::string& newcomer, const Claim& holder, std::uint64_t address) const {
    const Object* object = object_at(address);
    const std::string symbol =
        object != nullptr ? fmt::format(" ({}+{:#x})", object->name, address - object->address) : "";
    const std::string remedy = holder.party.device != nullptr
                                   ? fmt::format("device '{}'", holder.party.device)
                                   : fmt::format("the done interrupt of layer {}", holder.party.layer);
    throw SimulationFault(fmt::format("race on {} at {:#x}{}: {},\n  while {}.\n  Wait for {} first.{}",
                                      holder.access.range.space == Space::sram ? "SRAM" : "DRAM", address, symbol,
                                      newcomer, describe_claim(holder.party, holder.access), remedy,
                                      context_ ? context_() : ""));
}

}  // namespace dlavp::bus
