#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "dlavp/models/cpu_host/hart/environment.h"
#include "dlavp/models/cpu_host/hart/instruction.h"

namespace dlavp::cpu_host {

struct Step : Instruction {
    std::uint16_t offset = 0;         ///< This counts bytes from the start of its block.
    std::uint16_t cycles_before = 0;  ///< This counts cycles from there.
};

/// What the code from one address to the next jump has cost.
struct CodeCost {
    std::uint64_t instructions = 0;
    std::uint64_t cycles = 0;
};

/// Instructions that run one after the other, decoded and timed once. With paging, they lie in one page.
struct Block {
    std::uint64_t start = 0;
    std::uint64_t physical = 0;
    std::uint64_t end = 0;
    std::uint64_t target = 0;  ///< The branch or jal at its end goes here.
    std::uint32_t instructions = 0;
    std::uint32_t cycles = 0;
    std::array<std::uint8_t, 2> branch_stall{};  ///< The second is for a branch that is taken.
    std::vector<Step> steps{};                   ///< The last one ends the block.
    std::uint64_t runs = 0;
    std::uint64_t stalls = 0;  ///< This is the sum over all runs.
    std::uint64_t generation = 0;
    CodeCost earlier{};  ///< It cost this before it was last decoded.

    CodeCost cost() const {
        return {earlier.instructions + runs * instructions, earlier.cycles + runs * cycles + stalls};
    }
};

class BlockCache {
public:
    BlockCache(Environment& environment, Isa isa) : environment_(environment), isa_(isa) {}

    Block& find(std::uint64_t pc, std::uint64_t physical) {
        Block*& recent = recent_[pc / 2 % recent_.size()];
        if (recent == nullptr || recent->start != pc || recent->physical != physical) [[unlikely]] {
            recent = &find_or_decode(pc, physical);
        }
        return *recent;
    }

    /// Decodes one instruction afresh, whose second half may lie anywhere.
    Block& single(std::uint64_t pc, std::uint64_t physical, std::uint64_t second_half);

    /// Has all code decoded again before it next runs.
    void flush();
    void set_longest_block(unsigned instructions);

    /// They are listed by the blocks' first addresses.
    std::map<std::uint64_t, CodeCost> costs() const;

private:
    struct Fetched {
        Instruction instruction{};
        unsigned bytes = 2;
    };
    using Key = std::pair<std::uint64_t, std::uint64_t>;
    struct KeyHash {
        std::size_t operator()(const Key& key) const { return key.first + 3 * key.second; }
    };

    Block& entry(std::uint64_t pc, std::uint64_t physical);
    Block& find_or_decode(std::uint64_t pc, std::uint64_t physical);
    void decode_block(Block& block, Fetched current, std::uint64_t last_offset);
    Fetched fetch(std::uint64_t physical, std::uint64_t second_half);

    Environment& environment_;
    Isa isa_;
    unsigned longest_block_ = 64;
    std::uint64_t generation_ = 1;
    std::array<Block*, 16384> recent_{};
    std::unordered_map<Key, Block, KeyHash> blocks_;
    std::map<std::uint64_t, CodeCost> dropped_costs_;
};

}  // namespace dlavp::cpu_host
