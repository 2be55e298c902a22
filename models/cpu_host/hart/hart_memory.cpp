#include <algorithm>
#include <cstring>
#include <utility>

#include "dlavp/models/cpu_host/hart/hart.h"
#include "dlavp/models/cpu_host/hart/pipeline.h"

namespace dlavp::cpu_host {
namespace {

/// Sign extension keeps both orders of words, so this serves for them too.
std::uint64_t combine_atomically(Atomic operation, std::uint64_t old, std::uint64_t operand) {
    const bool less = static_cast<std::int64_t>(old) < static_cast<std::int64_t>(operand);
    // clang-format off
    switch (operation) {
        case Atomic::add: return old + operand;
        case Atomic::xor_: return old ^ operand;
        case Atomic::or_: return old | operand;
        case Atomic::and_: return old & operand;
        case Atomic::min: return less ? old : operand;
        case Atomic::max: return less ? operand : old;
        case Atomic::minu: return std::min(old, operand);
        case Atomic::maxu: return std::max(old, operand);
        default: return operand;
    }
    // clang-format on
}

}  // namespace

[[gnu::noinline]] void Hart::touch_data(const Step& step, std::uint64_t physical, bool write) {
    if (const auto miss = data_cache_.touch(physical, write)) {
        arrive_at(step);
        environment_.missed(*miss);
    }
}

void Hart::charge_walk_step(std::uint64_t physical) {
    cycle_ += pipeline::walk_step_cycles;
    charge(pipeline::walk_step_cycles);
    if (const auto miss = data_cache_.touch(physical, false)) environment_.missed(*miss);
}

[[gnu::noinline]] bool Hart::find_block_slowly() {
    const std::uint64_t pc = registers_.pc;
    block_ = &unfetched_;
    const auto locate = [&](std::uint64_t address) {
        const Mmu::Translation found = mmu_.translate(Use::fetch, address, 2);
        if (found.fault) exception_ = Exception{*found.fault, address};
        return found.physical;
    };
    const std::uint64_t physical = locate(pc);
    if (exception_) return false;
    if (mmu_.shortcut(Use::fetch, pc).page == (pc + 2) / page_bytes) {
        block_ = &blocks_.find(pc, physical);
        return true;
    }
    // The instruction may reach into the next page, or PMP treats the parts of this one differently.
    const bool has_second_half = instruction_bytes(environment_.fetch(physical).value_or(0)) == 4;
    const std::uint64_t second_half = has_second_half ? locate(pc + 2) : 0;
    if (exception_) return false;
    block_ = &blocks_.single(pc, physical, second_half);
    return true;
}

std::optional<std::uint64_t> Hart::translate(const Step& step, Use use, std::uint64_t address, unsigned bytes) {
    if (!facts(isa_).supervisor) return address;
    const Mmu::Translation found = mmu_.translate(use, address, bytes);
    if (!found.fault) return found.physical;
    raise(step, *found.fault, address);
    return std::nullopt;
}

bool Hart::access_physical(const Step& step, DataAccess& access, std::uint64_t physical) {
    using enum Environment::Reached;
    Environment::Reached reached = memory;
    if (const Window& open = window(access.write); physical - open.base < open.starts) {
        std::uint8_t* bytes = open.bytes + (physical - open.base);
        access.write ? std::memcpy(bytes, &access.value, access.bytes)
                     : std::memcpy(&access.value, bytes, access.bytes);
    } else {
        DataAccess outside{physical, access.bytes, access.write, access.value};
        reached = environment_.access(outside);
        access.value = outside.value;
    }
    if (reached == memory) touch_data(step, physical, access.write);
    if (reached != nothing) return true;
    const bool changes =
        access.write || (is_atomic(step.opcode) && static_cast<Atomic>(step.immediate) != Atomic::load_reserved);
    raise(step, access_fault(changes ? Use::store : Use::load), access.address);
    return false;
}

[[gnu::noinline]] bool Hart::access_slowly(const Step& step, DataAccess& access) {
    arrive_at(step);
    const Use use = access.write ? Use::store : Use::load;
    const std::uint64_t room = facts(isa_).supervisor ? page_bytes - access.address % page_bytes : access.bytes;
    const auto first_bytes = static_cast<unsigned>(std::min<std::uint64_t>(access.bytes, room));
    const auto first = translate(step, use, access.address, first_bytes);
    if (!first) return false;
    if (first_bytes == access.bytes) return access_physical(step, access, *first);

    // Nothing is stored unless both pages allow it.
    DataAccess low{access.address, first_bytes, access.write, access.value};
    DataAccess high{access.address + first_bytes, access.bytes - first_bytes, access.write,
                    access.value >> 8 * first_bytes};
    const auto second = translate(step, use, high.address, high.bytes);
    if (!second || !access_physical(step, low, *first) || !access_physical(step, high, *second)) return false;
    access.value = low.value | high.value << 8 * first_bytes;
    return true;
}

[[gnu::noinline]] bool Hart::execute_atomic(const Step& step) {
    arrive_at(step);
    const auto operation = static_cast<Atomic>(step.immediate);
    const bool reserves = operation == Atomic::load_reserved;
    DataAccess access{as_address(registers_.x[step.rs1]), access_bytes(step.opcode)};
    const auto widened = [&](std::uint64_t value) { return access.bytes == 4 ? sign_extended(value) : value; };
    if (access.address % access.bytes != 0) {
        raise(step, reserves ? Cause::misaligned_load : Cause::misaligned_store, access.address);
        return false;
    }
    const auto physical = translate(step, reserves ? Use::load : Use::store, access.address, access.bytes);
    if (!physical) return false;

    std::uint64_t result = 0;
    if (operation == Atomic::store_conditional) {
        access.write = std::exchange(reservation_, std::nullopt) == physical;
        result = access.write ? 0 : 1;
    } else {
        if (!access_physical(step, access, *physical)) return false;
        result = widened(access.value);
        access.write = !reserves;
        if (reserves) reservation_ = physical;
    }
    access.value = combine_atomically(operation, result, widened(registers_.x[step.rs2]));
    if (access.write && !access_physical(step, access, *physical)) return false;
    registers_.x[step.rd] = result;
    return true;
}

std::optional<DataAccess> Hart::next_access() {
    const auto half = [&](std::uint64_t address) -> std::uint32_t {
        const auto physical = mmu_.look_up(address);
        return physical ? environment_.fetch(*physical).value_or(0) : 0;
    };
    const Instruction next = decode(half(registers_.pc) | half(registers_.pc + 2) << 16, isa_);
    const Opcode opcode = next.opcode;
    const std::uint64_t base = registers_.x[next.rs1];
    if (is_atomic(opcode)) {
        return DataAccess{as_address(base), access_bytes(opcode),
                          static_cast<Atomic>(next.immediate) != Atomic::load_reserved};
    }
    if (!is_load(opcode) && !is_store(opcode)) return std::nullopt;
    return DataAccess{as_address(base + next.immediate), access_bytes(opcode), is_store(opcode)};
}

}  // namespace dlavp::cpu_host
