#include "dlavp/models/cpu_host/hart/block_cache.h"

#include "dlavp/models/cpu_host/hart/csr.h"
#include "dlavp/models/cpu_host/hart/pipeline.h"

namespace dlavp::cpu_host {

Block& BlockCache::entry(std::uint64_t pc, std::uint64_t physical) {
    // Firmware that runs off into data must not fill the host's memory.
    constexpr std::size_t most_blocks = 1 << 18;
    if (blocks_.size() == most_blocks) {
        dropped_costs_ = costs();
        blocks_.clear();
        flush();
    }
    Block& block = blocks_[{pc, physical}];
    block.start = pc;
    block.physical = physical;
    return block;
}

Block& BlockCache::find_or_decode(std::uint64_t pc, std::uint64_t physical) {
    Block& block = entry(pc, physical);
    if (std::exchange(block.generation, generation_) == generation_) return block;
    const std::uint64_t last_in_page = page_bytes - pc % page_bytes - 4;
    decode_block(block, fetch(physical, physical + 2), facts(isa_).supervisor ? last_in_page : UINT64_MAX);
    return block;
}

Block& BlockCache::single(std::uint64_t pc, std::uint64_t physical, std::uint64_t second_half) {
    Block& block = entry(pc, physical);
    block.generation = 0;
    decode_block(block, fetch(physical, second_half), 0);
    return block;
}

BlockCache::Fetched BlockCache::fetch(std::uint64_t physical, std::uint64_t second_half) {
    const auto low = environment_.fetch(physical);
    if (!low) return {{.opcode = Opcode::unfetchable}};
    if (instruction_bytes(*low) == 2) return {decode(*low, isa_)};
    const auto high = environment_.fetch(second_half);
    if (!high) return {{.opcode = Opcode::unfetchable, .immediate = 2}};
    return {decode(*low | std::uint32_t{*high} << 16, isa_), 4};
}

void BlockCache::decode_block(Block& block, Fetched current, std::uint64_t last_offset) {
    const std::uint64_t address_mask = is_64_bit(isa_) ? UINT64_MAX : UINT32_MAX;
    block.earlier = block.cost();
    block.runs = block.stalls = block.instructions = block.cycles = 0;
    block.steps.clear();
    std::uint16_t offset = 0;
    for (bool more = true; more;) {
        const Instruction instruction = current.instruction;
        block.steps.push_back({instruction, offset, static_cast<std::uint16_t>(block.cycles)});
        block.target = (block.start + offset + instruction.immediate) & address_mask;
        offset += current.bytes;
        more = !ends_block(instruction.opcode) && offset <= last_offset;
        current = more ? fetch(block.physical + offset, block.physical + offset + 2) : Fetched{};
        block.cycles += pipeline::cycles(instruction, current.instruction);
        if (++block.instructions == longest_block_) break;
    }
    block.end = block.start + offset;
    const bool backward = block.steps.back().immediate <= 0;
    block.branch_stall = {static_cast<std::uint8_t>(pipeline::branch_stall(backward, false)),
                          static_cast<std::uint8_t>(pipeline::branch_stall(backward, true))};
    if (ends_block(block.steps.back().opcode)) return;
    block.steps.push_back({{.opcode = Opcode::fall_through}, offset, static_cast<std::uint16_t>(block.cycles)});
}

void BlockCache::flush() {
    ++generation_;
    recent_.fill(nullptr);
}

void BlockCache::set_longest_block(unsigned instructions) {
    longest_block_ = instructions;
    flush();
}

std::map<std::uint64_t, CodeCost> BlockCache::costs() const {
    auto costs = dropped_costs_;
    for (const auto& [key, block] : blocks_) {
        costs[block.start].instructions += block.cost().instructions;
        costs[block.start].cycles += block.cost().cycles;
    }
    return costs;
}

}  // namespace dlavp::cpu_host
