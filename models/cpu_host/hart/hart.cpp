#include "dlavp/models/cpu_host/hart/hart.h"

#include <bit>
#include <cstring>
#include <utility>

#include "dlavp/models/cpu_host/hart/float_unit.h"

namespace dlavp::cpu_host {
namespace {

static_assert(std::endian::native == std::endian::little, "loads and stores copy the simulated bytes as they are");

constexpr std::int64_t as_signed(std::uint64_t value) { return static_cast<std::int64_t>(value); }
/// In 64 bits no product or quotient of two words overflows, not even that of the most negative one and -1.
constexpr std::int64_t signed_word(std::uint64_t value) { return static_cast<std::int32_t>(value); }
constexpr std::uint64_t low_word(std::uint64_t value) { return value & UINT32_MAX; }
constexpr std::uint64_t high_half(__uint128_t product) { return static_cast<std::uint64_t>(product >> 64); }

constexpr std::uint64_t signed_quotient(std::int64_t a, std::int64_t b) {
    if (b == 0) return UINT64_MAX;
    return b == -1 ? -static_cast<std::uint64_t>(a) : a / b;
}
constexpr std::uint64_t signed_remainder(std::int64_t a, std::int64_t b) {
    if (b == 0) return a;
    return b == -1 ? 0 : a % b;
}

}  // namespace

Hart::Hart(Environment& environment, Isa isa)
    : isa_(isa),
      environment_(environment),
      state_(isa),
      mmu_(state_, environment, [this](std::uint64_t entry) { charge_walk_step(entry); }),
      blocks_(environment, isa) {}

std::optional<Exception> Hart::run(std::uint64_t cycles) {
    stop_cycle_ = cycle_ + cycles;
    is_64_bit(isa_) ? run_blocks<true>() : run_blocks<false>();
    return std::exchange(exception_, std::nullopt);
}

/// Returns the bytes of a common access, which lies in a window and needs no new translation, or else null.
template <bool wide, typename Value>
[[gnu::always_inline]] inline std::uint8_t* Hart::reach(const Step& step, Use use) {
    std::uint64_t address = registers_.x[step.rs1] + step.immediate;
    if constexpr (wide) {
        const Mmu::Shortcut& shortcut = mmu_.shortcut(use, address);
        if (shortcut.page != (address + sizeof(Value) - 1) / page_bytes) [[unlikely]] {
            return nullptr;
        }
        address += shortcut.offset;
    } else {
        address = low_word(address);
    }
    const bool write = use == Use::store;
    const Window& open = window(write);
    if (address - open.base >= open.starts) [[unlikely]] {
        return nullptr;
    }
    std::uint8_t* const bytes = open.bytes + (address - open.base);
    if (bytes == nullptr) __builtin_unreachable();
    if (!data_cache_.is_latest(address, write)) touch_data(step, address, write);
    return bytes;
}

template <bool wide, typename Value>
[[gnu::always_inline]] inline bool Hart::load(const Step& step) {
    Value value{};
    if (const std::uint8_t* bytes = reach<wide, Value>(step, Use::load)) [[likely]] {
        std::memcpy(&value, bytes, sizeof value);
    } else {
        DataAccess access{as_address(registers_.x[step.rs1] + step.immediate), sizeof value, false};
        if (!access_slowly(step, access)) return false;
        value = static_cast<Value>(access.value);
    }
    registers_.x[step.rd] = static_cast<std::uint64_t>(value);
    return true;
}

template <bool wide, typename Value>
[[gnu::always_inline]] inline bool Hart::store(const Step& step) {
    const auto value = static_cast<Value>(registers_.x[step.rs2]);
    if (std::uint8_t* bytes = reach<wide, Value>(step, Use::store)) [[likely]] {
        std::memcpy(bytes, &value, sizeof value);
        return true;
    }
    DataAccess access{as_address(registers_.x[step.rs1] + step.immediate), sizeof value, true, value};
    return access_slowly(step, access);
}

inline bool Hart::has_float_unit(const Step& step) {
    if (state_.has_status(status::fs)) return true;
    raise(step, Cause::illegal_instruction, 0);
    return false;
}

template <bool wide, typename Value>
bool Hart::load_float(const Step& step) {
    if (!has_float_unit(step) || !load<wide, Value>(step)) return false;
    if (sizeof(Value) == 4) registers_.x[step.rd] = boxed(registers_.x[step.rd]);
    state_.note_float_change();
    return true;
}

[[gnu::noinline]] bool Hart::calculate_float(const Step& step) {
    const FloatOperation operation = float_operation(step);
    const bool dynamic = operation.rounding == FloatOperation::dynamic_rounding;
    const auto rounding = static_cast<ieee::Rounding>(dynamic ? state_.float_rounding() : operation.rounding);
    if (!state_.has_status(status::fs) || rounding > ieee::Rounding::nearest_away) {
        raise(step, Cause::illegal_instruction, 0);
        return false;
    }
    auto& x = registers_.x;
    const std::uint8_t flags = state_.float_flags();
    x[step.rd] = execute_float(operation, rounding, x[step.rs1], x[step.rs2], x[operation.rs3], state_.float_flags());
    if (step.rd >= first_float || flags != state_.float_flags()) state_.note_float_change();
    return true;
}

[[gnu::always_inline]] inline void Hart::retire(std::uint64_t next_pc, unsigned stall) {
    Block& block = *block_;
    registers_.pc = next_pc;
    cycle_ += block.cycles + stall;
    cycles_into_block_ = 0;
    instructions_ += block.instructions;
    ++block.runs;
    block.stalls += stall;
}

template <bool wide>
[[gnu::always_inline]] inline bool Hart::find_block() {
    const std::uint64_t pc = registers_.pc;
    std::uint64_t physical = pc;
    if constexpr (wide) {
        const Mmu::Shortcut& shortcut = mmu_.shortcut(Use::fetch, pc);
        if (shortcut.page != (pc + 2) / page_bytes) [[unlikely]] {
            return find_block_slowly();
        }
        physical += shortcut.offset;
    }
    block_ = &blocks_.find(pc, physical);
    return true;
}

[[gnu::always_inline]] inline void Hart::fetch_lines(const Block& block) {
    const std::uint64_t end = block.physical + (block.end - block.start);
    for (std::uint64_t line = Cache::line_of(block.physical);; line += Cache::line_bytes) {
        if (!instruction_cache_.is_latest(line, false)) [[unlikely]] {
            if (const auto miss = instruction_cache_.touch(line, false)) environment_.missed(*miss);
        }
        if (end - line <= Cache::line_bytes) return;
    }
}

[[gnu::always_inline]] inline void Hart::branch(bool taken) {
    if (taken) return retire(block_->target, block_->branch_stall[1]);
    retire(block_->end, block_->branch_stall[0]);
}

void Hart::execute_system(const Step& step) {
    arrive_at(step);
    const std::uint64_t pc = registers_.pc;
    if (step.opcode == Opcode::illegal) return raise(step, Cause::illegal_instruction, low_word(step.immediate));
    if (step.opcode == Opcode::unfetchable) return raise(step, Cause::fetch_fault, pc + step.immediate);
    if (step.opcode == Opcode::ebreak) return raise(step, Cause::breakpoint, pc);
    if (step.opcode == Opcode::ecall) {
        const int from_user = static_cast<int>(Cause::user_call);
        return raise(step, static_cast<Cause>(from_user + static_cast<int>(state_.privilege())), 0);
    }
    if (step.opcode <= Opcode::csrrci ? !execute_csr(step) : !execute_privileged(step)) {
        return raise(step, Cause::illegal_instruction, 0);
    }
    const bool returns = step.opcode == Opcode::mret || step.opcode == Opcode::sret;
    retire(returns ? registers_.pc : block_->end);
    if (returns) last_return_ = instructions_;
}

// Each instruction jumps straight to the next one's code, which the processor predicts far better than one `switch`.
// clang-format off
#define DLAVP_RUN(step) goto* handlers[static_cast<std::size_t>((step)->opcode)]
#define DLAVP_RESULT(value) x[step->rd] = (value); DLAVP_RUN(++step)
#define DLAVP_WORD(value) DLAVP_RESULT(sign_extended(value))
#define DLAVP_MAY_TRAP(...) if (!(__VA_ARGS__(*step))) continue; DLAVP_RUN(++step)

template <bool wide>
void Hart::run_blocks() {
    static const void* const handlers[] = {  // They are in the order of Opcode.
        &&addi, &&slti, &&sltiu, &&xori, &&ori, &&andi, &&slli, &&srli, &&srai, &&auipc,
        &&addiw, &&slliw, &&srliw, &&sraiw, &&auipcw,
        &&add, &&sub, &&sll, &&slt, &&sltu, &&xor_, &&srl, &&sra, &&or_, &&and_,
        &&addw, &&subw, &&sllw, &&srlw, &&sraw,
        &&mul, &&mulh, &&mulhsu, &&mulhu, &&mulw, &&mulhw, &&mulhsuw, &&mulhuw,
        &&div, &&divu, &&rem, &&remu, &&divw, &&divuw, &&remw, &&remuw,
        &&lb, &&lh, &&lw, &&ld, &&lbu, &&lhu, &&lwu, &&flw, &&fld, &&sb, &&sh, &&sw, &&sd, &&fsw, &&fsd,
        &&atomic, &&atomic, &&floating,
        &&beq, &&bne, &&blt, &&bge, &&bltu, &&bgeu, &&jal, &&jalr,
        &&system, &&system, &&system, &&system, &&system, &&system, &&system, &&system, &&system, &&system, &&system,
        &&system, &&system, &&system, &&system,
        &&fall_through};
    static_assert(std::size(handlers) == static_cast<std::size_t>(Opcode::fall_through) + 1);

    auto& x = registers_.x;
    const Step* step = nullptr;
    const auto a = [&] { return x[step->rs1]; };
    const auto b = [&] { return x[step->rs2]; };
    const auto immediate = [&] { return static_cast<std::uint64_t>(step->immediate); };
    const auto link = [&] { x[step->rd] = wide ? block_->end : sign_extended(block_->end); };
    constexpr std::uint64_t code_address = wide ? ~std::uint64_t{1} : ~std::uint32_t{1};
    do {
        if (!find_block<wide>()) return;
        step = block_->steps.data();
        fetch_lines(*block_);
        DLAVP_RUN(step);

        addi: DLAVP_RESULT(a() + immediate());
        slti: DLAVP_RESULT(as_signed(a()) < step->immediate ? 1 : 0);
        sltiu: DLAVP_RESULT(a() < immediate() ? 1 : 0);
        xori: DLAVP_RESULT(a() ^ immediate());
        ori: DLAVP_RESULT(a() | immediate());
        andi: DLAVP_RESULT(a() & immediate());
        slli: DLAVP_RESULT(a() << immediate());
        srli: DLAVP_RESULT(a() >> immediate());
        srai: DLAVP_RESULT(as_signed(a()) >> immediate());
        auipc: DLAVP_RESULT(block_->start + step->offset + immediate());
        addiw: DLAVP_WORD(a() + immediate());
        slliw: DLAVP_WORD(a() << immediate());
        srliw: DLAVP_WORD(low_word(a()) >> immediate());
        sraiw: DLAVP_RESULT(signed_word(a()) >> immediate());
        auipcw: DLAVP_WORD(block_->start + step->offset + immediate());
        add: DLAVP_RESULT(a() + b());
        sub: DLAVP_RESULT(a() - b());
        sll: DLAVP_RESULT(a() << b() % 64);
        slt: DLAVP_RESULT(as_signed(a()) < as_signed(b()) ? 1 : 0);
        sltu: DLAVP_RESULT(a() < b() ? 1 : 0);
        xor_: DLAVP_RESULT(a() ^ b());
        srl: DLAVP_RESULT(a() >> b() % 64);
        sra: DLAVP_RESULT(as_signed(a()) >> b() % 64);
        or_: DLAVP_RESULT(a() | b());
        and_: DLAVP_RESULT(a() & b());
        addw: DLAVP_WORD(a() + b());
        subw: DLAVP_WORD(a() - b());
        sllw: DLAVP_WORD(static_cast<std::uint32_t>(a()) << b() % 32);
        srlw: DLAVP_WORD(static_cast<std::uint32_t>(a()) >> b() % 32);
        sraw: DLAVP_RESULT(signed_word(a()) >> b() % 32);
        mul: DLAVP_RESULT(a() * b());
        mulh: DLAVP_RESULT(high_half(static_cast<__uint128_t>(as_signed(a())) * as_signed(b())));
        mulhsu: DLAVP_RESULT(high_half(static_cast<__uint128_t>(as_signed(a())) * b()));
        mulhu: DLAVP_RESULT(high_half(static_cast<__uint128_t>(a()) * b()));
        mulw: DLAVP_WORD(a() * b());
        mulhw: DLAVP_RESULT(signed_word(a()) * signed_word(b()) >> 32);
        mulhsuw: DLAVP_RESULT(signed_word(a()) * as_signed(low_word(b())) >> 32);
        mulhuw: DLAVP_WORD(low_word(a()) * low_word(b()) >> 32);
        div: DLAVP_RESULT(signed_quotient(as_signed(a()), as_signed(b())));
        divu: DLAVP_RESULT(b() == 0 ? UINT64_MAX : a() / b());
        rem: DLAVP_RESULT(signed_remainder(as_signed(a()), as_signed(b())));
        remu: DLAVP_RESULT(b() == 0 ? a() : a() % b());
        divw: DLAVP_WORD(signed_quotient(signed_word(a()), signed_word(b())));
        divuw: DLAVP_WORD(low_word(b()) == 0 ? UINT64_MAX : low_word(a()) / low_word(b()));
        remw: DLAVP_WORD(signed_remainder(signed_word(a()), signed_word(b())));
        remuw: DLAVP_WORD(low_word(b()) == 0 ? a() : low_word(a()) % low_word(b()));
        lb: DLAVP_MAY_TRAP(load<wide, std::int8_t>);
        lh: DLAVP_MAY_TRAP(load<wide, std::int16_t>);
        lw: DLAVP_MAY_TRAP(load<wide, std::int32_t>);
        ld: DLAVP_MAY_TRAP(load<wide, std::uint64_t>);
        lbu: DLAVP_MAY_TRAP(load<wide, std::uint8_t>);
        lhu: DLAVP_MAY_TRAP(load<wide, std::uint16_t>);
        lwu: DLAVP_MAY_TRAP(load<wide, std::uint32_t>);
        flw: DLAVP_MAY_TRAP(load_float<wide, std::uint32_t>);
        fld: DLAVP_MAY_TRAP(load_float<wide, std::uint64_t>);
        sb: DLAVP_MAY_TRAP(store<wide, std::uint8_t>);
        sh: DLAVP_MAY_TRAP(store<wide, std::uint16_t>);
        sw: DLAVP_MAY_TRAP(store<wide, std::uint32_t>);
        sd: DLAVP_MAY_TRAP(store<wide, std::uint64_t>);
        fsw: DLAVP_MAY_TRAP(has_float_unit(*step) && store<wide, std::uint32_t>);
        fsd: DLAVP_MAY_TRAP(has_float_unit(*step) && store<wide, std::uint64_t>);
        atomic: DLAVP_MAY_TRAP(execute_atomic);
        floating: DLAVP_MAY_TRAP(calculate_float);
        beq: branch(a() == b()); continue;
        bne: branch(a() != b()); continue;
        blt: branch(as_signed(a()) < as_signed(b())); continue;
        bge: branch(as_signed(a()) >= as_signed(b())); continue;
        bltu: branch(a() < b()); continue;
        bgeu: branch(a() >= b()); continue;
        jal: retire(block_->target); link(); continue;
        jalr: retire((a() + immediate()) & code_address); link(); continue;
        fall_through: retire(block_->end); continue;
        system: execute_system(*step);
    } while (cycle_ < stop_cycle_);
}

#undef DLAVP_RUN
#undef DLAVP_RESULT
#undef DLAVP_WORD
#undef DLAVP_MAY_TRAP
// clang-format on

}  // namespace dlavp::cpu_host
