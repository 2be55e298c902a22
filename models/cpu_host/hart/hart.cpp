#include "dlavp/models/cpu_host/hart/hart.h"

#include <bit>
#include <cstring>
#include <utility>

#include "dlavp/models/cpu_host/hart/pipeline.h"

namespace dlavp::cpu_host {
namespace {

static_assert(std::endian::native == std::endian::little, "loads and stores copy the simulated bytes as they are");

/// In 64 bits no product or quotient overflows, not even that of the most negative number and -1.
constexpr std::int64_t as_signed(std::uint32_t value) { return static_cast<std::int32_t>(value); }
constexpr std::uint32_t low_word(std::int64_t value) { return static_cast<std::uint32_t>(value); }

}  // namespace

void Hart::arrive_at(const Step& step) {
    registers_.pc = block_->start + step.offset;
    cycles_into_block_ = step.cycles_before;
}

[[gnu::noinline]] void Hart::touch_data(const Step& step, std::uint32_t address, bool write) {
    if (const auto miss = data_cache_.touch(address, write)) {
        arrive_at(step);
        environment_.missed(*miss);
    }
}

[[gnu::noinline]] bool Hart::access_outside(const Step& step, DataAccess& access) {
    arrive_at(step);
    const Environment::Reached reached = environment_.access(access);
    if (reached == Environment::Reached::memory) touch_data(step, access.address, access.write);
    if (reached != Environment::Reached::nothing) return true;
    raise(step, access.write ? Cause::store_fault : Cause::load_fault, access.address);
    return false;
}

template <typename Value>
[[gnu::always_inline]] inline bool Hart::load(const Step& step) {
    const std::uint32_t address = registers_.x[step.rs1] + step.immediate;
    Value value{};
    if (address - loads_.base < loads_.starts) [[likely]] {
        std::memcpy(&value, loads_.bytes + (address - loads_.base), sizeof value);
        if (!data_cache_.is_latest(address, false)) touch_data(step, address, false);
    } else {
        DataAccess access{address, sizeof value, false};
        if (!access_outside(step, access)) return false;
        value = static_cast<Value>(access.value);
    }
    registers_.x[step.rd] = low_word(value);
    return true;
}

template <typename Value>
[[gnu::always_inline]] inline bool Hart::store(const Step& step) {
    const std::uint32_t address = registers_.x[step.rs1] + step.immediate;
    const auto value = static_cast<Value>(registers_.x[step.rs2]);
    if (address - stores_.base >= stores_.starts) [[unlikely]] {
        DataAccess access{address, sizeof value, true, value};
        return access_outside(step, access);
    }
    std::memcpy(stores_.bytes + (address - stores_.base), &value, sizeof value);
    if (!data_cache_.is_latest(address, true)) touch_data(step, address, true);
    return true;
}

[[gnu::always_inline]] inline void Hart::retire(Block& block, std::uint32_t next_pc, unsigned stall) {
    registers_.pc = next_pc;
    cycle_ += block.cycles + stall;
    cycles_into_block_ = 0;
    instructions_ += block.instructions;
    ++block.runs;
    block.stalls += stall;
}

[[gnu::always_inline]] inline void Hart::fetch_lines(const Block& block) {
    for (std::uint32_t line = Cache::line_of(block.start);; line += Cache::line_bytes) {
        if (!instruction_cache_.is_latest(line, false)) [[unlikely]] {
            if (const auto miss = instruction_cache_.touch(line, false)) environment_.missed(*miss);
        }
        if (block.end - line <= Cache::line_bytes) return;
    }
}

[[gnu::always_inline]] inline void Hart::branch(const Step& step, bool taken) {
    if (taken) return retire(*block_, step.immediate, block_->branch_stall[1]);
    retire(*block_, block_->end, block_->branch_stall[0]);
}

// Each instruction jumps straight to the next one's code, which the processor predicts far better than one `switch`.
// clang-format off
#define DLAVP_RUN(step) goto* handlers[static_cast<std::size_t>((step)->opcode)]
#define DLAVP_RESULT(value) x[step->rd] = (value); DLAVP_RUN(++step)
#define DLAVP_ACCESS(access) if (!access(*step)) continue; DLAVP_RUN(++step)

std::optional<Hart::Exception> Hart::run(std::uint64_t cycles) {
    static const void* const handlers[] = {  // in the order of Opcode
        &&addi, &&slti, &&sltiu, &&xori, &&ori, &&andi, &&slli, &&srli, &&srai,
        &&add, &&sub, &&sll, &&slt, &&sltu, &&xor_, &&srl, &&sra, &&or_, &&and_,
        &&mul, &&mulh, &&mulhsu, &&mulhu, &&div, &&divu, &&rem, &&remu,
        &&lb, &&lh, &&lw, &&lbu, &&lhu, &&sb, &&sh, &&sw,
        &&beq, &&bne, &&blt, &&bge, &&bltu, &&bgeu, &&jal, &&jalr,
        &&system, &&system, &&system, &&system, &&system, &&system, &&system, &&system, &&system, &&system, &&system,
        &&system, &&system,
        &&fall_through};
    static_assert(std::size(handlers) == static_cast<std::size_t>(Opcode::fall_through) + 1);

    auto& x = registers_.x;
    const Step* step = nullptr;
    const auto a = [&] { return x[step->rs1]; };
    const auto b = [&] { return x[step->rs2]; };
    stop_cycle_ = cycle_ + cycles;
    do {
        block_ = &blocks_.find(registers_.pc);
        step = block_->steps.data();
        fetch_lines(*block_);
        DLAVP_RUN(step);

        addi: DLAVP_RESULT(a() + step->immediate);
        slti: DLAVP_RESULT(as_signed(a()) < as_signed(step->immediate) ? 1 : 0);
        sltiu: DLAVP_RESULT(a() < step->immediate ? 1 : 0);
        xori: DLAVP_RESULT(a() ^ step->immediate);
        ori: DLAVP_RESULT(a() | step->immediate);
        andi: DLAVP_RESULT(a() & step->immediate);
        slli: DLAVP_RESULT(a() << step->immediate);
        srli: DLAVP_RESULT(a() >> step->immediate);
        srai: DLAVP_RESULT(low_word(as_signed(a()) >> step->immediate));
        add: DLAVP_RESULT(a() + b());
        sub: DLAVP_RESULT(a() - b());
        sll: DLAVP_RESULT(a() << b() % 32);
        slt: DLAVP_RESULT(as_signed(a()) < as_signed(b()) ? 1 : 0);
        sltu: DLAVP_RESULT(a() < b() ? 1 : 0);
        xor_: DLAVP_RESULT(a() ^ b());
        srl: DLAVP_RESULT(a() >> b() % 32);
        sra: DLAVP_RESULT(low_word(as_signed(a()) >> b() % 32));
        or_: DLAVP_RESULT(a() | b());
        and_: DLAVP_RESULT(a() & b());
        mul: DLAVP_RESULT(a() * b());
        mulh: DLAVP_RESULT(low_word(as_signed(a()) * as_signed(b()) >> 32));
        mulhsu: DLAVP_RESULT(low_word(as_signed(a()) * std::int64_t{b()} >> 32));
        mulhu: DLAVP_RESULT(static_cast<std::uint32_t>(std::uint64_t{a()} * b() >> 32));
        div: DLAVP_RESULT(b() == 0 ? ~0U : low_word(as_signed(a()) / as_signed(b())));
        divu: DLAVP_RESULT(b() == 0 ? ~0U : a() / b());
        rem: DLAVP_RESULT(b() == 0 ? a() : low_word(as_signed(a()) % as_signed(b())));
        remu: DLAVP_RESULT(b() == 0 ? a() : a() % b());
        lb: DLAVP_ACCESS(load<std::int8_t>);
        lh: DLAVP_ACCESS(load<std::int16_t>);
        lw: DLAVP_ACCESS(load<std::uint32_t>);
        lbu: DLAVP_ACCESS(load<std::uint8_t>);
        lhu: DLAVP_ACCESS(load<std::uint16_t>);
        sb: DLAVP_ACCESS(store<std::uint8_t>);
        sh: DLAVP_ACCESS(store<std::uint16_t>);
        sw: DLAVP_ACCESS(store<std::uint32_t>);
        beq: branch(*step, a() == b()); continue;
        bne: branch(*step, a() != b()); continue;
        blt: branch(*step, as_signed(a()) < as_signed(b())); continue;
        bge: branch(*step, as_signed(a()) >= as_signed(b())); continue;
        bltu: branch(*step, a() < b()); continue;
        bgeu: branch(*step, a() >= b()); continue;
        jal: retire(*block_, step->immediate); x[step->rd] = block_->end; continue;
        jalr: retire(*block_, (a() + step->immediate) & ~1U); x[step->rd] = block_->end; continue;
        fall_through: retire(*block_, block_->end); continue;
        system: execute_system(*block_, *step);
    } while (cycle_ < stop_cycle_);
    return std::exchange(exception_, std::nullopt);
}

#undef DLAVP_RUN
#undef DLAVP_RESULT
#undef DLAVP_ACCESS
// clang-format on

void Hart::execute_system(Block& block, const Step& step) {
    arrive_at(step);
    stop();
    switch (step.opcode) {
        case Opcode::illegal:
            return raise(step, Cause::illegal_instruction, step.immediate);
        case Opcode::unfetchable:
            return raise(step, Cause::fetch_fault, step.immediate);
        case Opcode::ecall:
            return raise(step, Cause::environment_call, 0);
        case Opcode::ebreak:
            return raise(step, Cause::breakpoint, registers_.pc);
        case Opcode::mret:
            return retire(block, machine_.leave_trap());
        case Opcode::wfi:
            asleep_ = true;
            return retire(block, block.end);
        case Opcode::fence_i:
            retire(block, block.end);
            return blocks_.flush();
        default:
            return execute_csr(block, step) ? retire(block, block.end) : raise(step, Cause::illegal_instruction, 0);
    }
}

bool Hart::execute_csr(const Block& block, const Step& step) {
    const std::uint32_t number = step.immediate;
    const MachineState::Counters counters{MachineState::is_clock(number) ? environment_.read_clock() : 0,
                                          instructions_ + block.instructions - 1};
    const std::optional<std::uint32_t> old = machine_.read(number, counters);
    if (!old) return false;
    const std::uint32_t operand = step.opcode >= Opcode::csrrwi ? step.rs1 : registers_.x[step.rs1];
    const bool replaces = step.opcode == Opcode::csrrw || step.opcode == Opcode::csrrwi;
    const bool sets = step.opcode == Opcode::csrrs || step.opcode == Opcode::csrrsi;
    const std::uint32_t combined = sets ? *old | operand : *old & ~operand;
    if ((replaces || step.rs1 != 0) && !machine_.write(number, replaces ? operand : combined, counters)) return false;
    registers_.x[step.rd] = *old;
    return true;
}

void Hart::raise(const Step& step, Cause cause, std::uint32_t value) {
    arrive_at(step);
    cycle_ += std::exchange(cycles_into_block_, 0);
    instructions_ += static_cast<std::uint64_t>(&step - block_->steps.data());
    exception_ = Exception{cause, value};
    stop();
}

void Hart::take(const Exception& exception) {
    registers_.pc = machine_.enter_trap(exception.cause, exception.value, registers_.pc);
    cycle_ += 1 + pipeline::mispredict_stall;
}

void Hart::signal_interrupts(std::uint32_t pending) {
    machine_.set_pending(pending);
    if (machine_.wakes()) asleep_ = false;
    if (const auto cause = machine_.interrupt()) take({*cause, 0});
}

std::optional<DataAccess> Hart::next_access() {
    const Step& step = blocks_.find(registers_.pc).steps.front();
    if (!is_load(step.opcode) && !is_store(step.opcode)) return std::nullopt;
    return DataAccess{registers_.x[step.rs1] + step.immediate, access_bytes(step.opcode), is_store(step.opcode)};
}

}  // namespace dlavp::cpu_host
