#include "dlavp/models/cpu_host/hart/block_cache.h"

#include "dlavp/models/cpu_host/hart/pipeline.h"

namespace dlavp::cpu_host {

Block& BlockCache::find_or_decode(std::uint32_t pc) {
    if (const auto found = blocks_.find(pc); found != blocks_.end()) return found->second;
    // Firmware that runs off into data must not fill the host's memory.
    constexpr std::size_t most_blocks = 1 << 17;
    if (blocks_.size() == most_blocks) flush();
    return blocks_.emplace(pc, decode_block(pc)).first->second;
}

BlockCache::Fetched BlockCache::fetch(std::uint32_t pc) {
    const auto low = environment_.fetch(pc);
    if (!low) return {{.opcode = Opcode::unfetchable, .immediate = pc}};
    if (instruction_bytes(*low) == 2) return {decode(*low, pc)};
    const auto high = environment_.fetch(pc + 2);
    if (!high) return {{.opcode = Opcode::unfetchable, .immediate = pc + 2}};
    return {decode(*low | std::uint32_t{*high} << 16, pc), 4};
}

Block BlockCache::decode_block(std::uint32_t pc) {
    Block block{.start = pc, .end = pc};
    const auto append = [&](const Instruction& instruction) {
        block.steps.push_back(
            {instruction, static_cast<std::uint16_t>(block.end - pc), static_cast<std::uint16_t>(block.cycles)});
    };
    for (Fetched current = fetch(pc); block.instructions < longest_block_;) {
        const Instruction instruction = current.instruction;
        append(instruction);
        if (is_branch(instruction.opcode)) {
            const bool backward = instruction.immediate <= block.end;
            block.branch_stall = {static_cast<std::uint8_t>(pipeline::branch_stall(backward, false)),
                                  static_cast<std::uint8_t>(pipeline::branch_stall(backward, true))};
        }
        block.end += current.bytes;
        ++block.instructions;
        current = ends_block(instruction.opcode) ? Fetched{} : fetch(block.end);
        block.cycles += pipeline::cycles(instruction, current.instruction);
        if (ends_block(instruction.opcode)) return block;
    }
    append({.opcode = Opcode::fall_through});
    return block;
}

void BlockCache::flush() {
    add_costs(flushed_costs_);
    blocks_.clear();
    recent_.fill(nullptr);
}

void BlockCache::set_longest_block(unsigned instructions) {
    longest_block_ = instructions;
    flush();
}

void BlockCache::add_costs(std::map<std::uint32_t, CodeCost>& costs) const {
    for (const auto& [start, block] : blocks_) {
        CodeCost& cost = costs[start];
        cost.instructions += block.runs * block.instructions;
        cost.cycles += block.runs * block.cycles + block.stalls;
    }
}

std::map<std::uint32_t, CodeCost> BlockCache::costs() const {
    auto costs = flushed_costs_;
    add_costs(costs);
    return costs;
}

}  // namespace dlavp::cpu_host
