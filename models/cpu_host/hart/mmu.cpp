#include "dlavp/models/cpu_host/hart/mmu.h"

#include <cstring>
#include <utility>

namespace dlavp::cpu_host {
namespace {

namespace pte {
enum : std::uint64_t { valid = 1, read = 2, write = 4, execute = 8, user = 16, accessed = 64, dirty = 128 };
constexpr unsigned first_reserved_bit = 54;
constexpr std::uint64_t target(std::uint64_t entry) { return entry >> 10 << page_bits; }
/// Returns the bits that a use leaves set.
constexpr std::uint64_t marks(Use use) { return use == Use::store ? accessed | dirty : std::uint64_t{accessed}; }
}  // namespace pte

constexpr unsigned virtual_bits = 39;
constexpr unsigned level_bits = 9;

/// There are three uses in each of four contexts. The privileges leave one number free, for a supervisor with SUM.
constexpr unsigned shortcut_tables = 3 * 4;
constexpr unsigned context_with_user_memory = 2;

}  // namespace

Mmu::Mmu(const PrivilegedState& state, Environment& environment, StepObserver walked)
    : state_(state),
      environment_(environment),
      walked_(std::move(walked)),
      shortcuts_(shortcut_tables * small_entries) {
    follow_state();
}

std::uint64_t Mmu::Leaf::physical(std::uint64_t address) const { return pte::target(entry) + address - (page << bits); }

void Mmu::follow_state() {
    const auto table = [&](unsigned context, Use use) {
        current_[static_cast<unsigned>(use)] = &shortcuts_[(3 * context + static_cast<unsigned>(use)) * small_entries];
    };
    const Privilege data = state_.data_privilege();
    const bool reaches_user = data == Privilege::supervisor && state_.has_status(status::sum);
    for (const Use use : {Use::load, Use::store}) {
        table(reaches_user ? context_with_user_memory : static_cast<unsigned>(data), use);
    }
    table(static_cast<unsigned>(state_.privilege()), Use::fetch);
    const bool read_executable = state_.has_status(status::mxr);
    if (std::exchange(read_executable_, read_executable) != read_executable) drop_shortcuts();
}

Mmu::Translation Mmu::translate(Use use, std::uint64_t address, unsigned bytes) {
    Shortcut& known = current_[static_cast<unsigned>(use)][address / page_bytes % small_entries];
    if (known.page == address / page_bytes) return {address + known.offset};

    const Privilege privilege = use == Use::fetch ? state_.privilege() : state_.data_privilege();
    const bool paged = privilege != Privilege::machine && state_.root_table();
    const Translation found = paged ? through_tables(use, address, privilege) : Translation{address};
    if (found.fault) return found;
    if (!state_.pmp().allows(found.physical / page_bytes * page_bytes, page_bytes, use, privilege)) {
        return state_.pmp().allows(found.physical, bytes, use, privilege) ? found : Translation{0, access_fault(use)};
    }
    if (filled_.size() == shortcuts_.size()) drop_shortcuts();
    if (known.page == Shortcut{}.page) filled_.push_back(&known);
    known = {address / page_bytes, found.physical - address};
    return found;
}

Mmu::Translation Mmu::through_tables(Use use, std::uint64_t address, Privilege privilege) {
    const auto serves = [&](const Leaf& leaf) {
        return leaf.covers(address) && permits(leaf, use, privilege) && (~leaf.entry & pte::marks(use)) == 0;
    };
    if (const Leaf& leaf = small_[address / page_bytes % small_entries]; serves(leaf)) return {leaf.physical(address)};
    for (const Leaf& leaf : large_) {
        if (serves(leaf)) return {leaf.physical(address)};
    }

    auto [leaf, fault] = walk(use, address, true);
    if (fault) return {0, fault};
    if (!permits(leaf, use, privilege)) return {0, page_fault(use)};
    if ((~leaf.entry & pte::marks(use)) != 0) {
        if (!state_.pmp().allows(leaf.entry_address, sizeof leaf.entry, Use::store, Privilege::supervisor)) {
            return {0, access_fault(use)};
        }
        leaf.entry |= pte::marks(use);
        std::memcpy(environment_.memory(leaf.entry_address, sizeof leaf.entry), &leaf.entry, sizeof leaf.entry);
    }
    remember(leaf);
    return {leaf.physical(address)};
}

Mmu::Walk Mmu::walk(Use use, std::uint64_t address, bool timed) const {
    const std::int64_t upper = static_cast<std::int64_t>(address) >> (virtual_bits - 1);
    if (upper != 0 && upper != -1) return {{}, page_fault(use)};
    std::uint64_t table = state_.root_table().value_or(0);
    for (unsigned bits = virtual_bits - level_bits; bits >= page_bits; bits -= level_bits) {
        std::uint64_t entry = 0;
        const std::uint64_t at = table + (address >> bits) % (1U << level_bits) * sizeof entry;
        const std::uint8_t* memory = environment_.memory(at, sizeof entry);
        if (memory == nullptr || !state_.pmp().allows(at, sizeof entry, Use::load, Privilege::supervisor)) {
            return {{}, access_fault(use)};
        }
        std::memcpy(&entry, memory, sizeof entry);
        if (timed) walked_(at);
        const bool write_only = (entry & (pte::read | pte::write)) == pte::write;
        if ((entry & pte::valid) == 0 || write_only || entry >> pte::first_reserved_bit != 0) break;
        table = pte::target(entry);
        if ((entry & (pte::read | pte::execute)) != 0) {
            if (table >> bits << bits != table) break;
            return {{address >> bits, bits, entry, at}};
        }
        if ((entry & (pte::user | pte::accessed | pte::dirty)) != 0) break;
    }
    return {{}, page_fault(use)};
}

bool Mmu::permits(const Leaf& leaf, Use use, Privilege privilege) const {
    const bool of_user = (leaf.entry & pte::user) != 0;
    if (privilege == Privilege::user && !of_user) return false;
    if (privilege != Privilege::user && of_user && (use == Use::fetch || !state_.has_status(status::sum))) return false;
    std::uint64_t enough = pte::read << static_cast<unsigned>(use);
    if (use == Use::load && read_executable_) enough |= pte::execute;
    return (leaf.entry & enough) != 0;
}

std::optional<std::uint64_t> Mmu::look_up(std::uint64_t address) const {
    if (state_.privilege() == Privilege::machine || !state_.root_table()) return address;
    const Walk found = walk(Use::load, address, false);
    return found.fault ? std::nullopt : std::optional(found.leaf.physical(address));
}

void Mmu::remember(const Leaf& leaf) {
    flush(leaf.page << leaf.bits);
    if (leaf.bits == page_bits) {
        small_[leaf.page % small_entries] = leaf;
    } else if (std::exchange(large_[next_large_++ % large_entries], leaf).page != Leaf{}.page) {
        drop_shortcuts();
    }
}

void Mmu::flush() {
    small_.fill({});
    large_.fill({});
    drop_shortcuts();
}

void Mmu::flush(std::uint64_t address) {
    const std::uint64_t index = address / page_bytes % small_entries;
    if (small_[index].covers(address)) small_[index] = {};
    for (unsigned table = 0; table < shortcut_tables; ++table) shortcuts_[table * small_entries + index] = {};
    for (Leaf& leaf : large_) {
        if (!leaf.covers(address)) continue;
        leaf = {};
        drop_shortcuts();
    }
}

void Mmu::drop_shortcuts() {
    for (Shortcut* shortcut : filled_) *shortcut = {};
    filled_.clear();
}

}  // namespace dlavp::cpu_host
