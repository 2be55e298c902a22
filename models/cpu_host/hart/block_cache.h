#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "dlavp/models/cpu_host/hart/environment.h"
#include "dlavp/models/cpu_host/hart/instruction.h"

namespace dlavp::cpu_host {

struct Step : Instruction {
    std::uint16_t offset = 0;  ///< Bytes from the start of its block.
    std::uint16_t cycles_before = 0;
};

/// Instructions that run one after the other, decoded and timed once.
struct Block {
    std::uint32_t start = 0;
    std::uint32_t end = 0;
    std::uint32_t instructions = 0;
    std::uint32_t cycles = 0;
    std::array<std::uint8_t, 2> branch_stall{};  ///< Not taken, and taken.
    std::vector<Step> steps{};                   ///< The last one ends the block.
    std::uint64_t runs = 0;
    std::uint64_t stalls = 0;  ///< Over all runs.
};

/// What the code from one address to the next jump has cost.
struct CodeCost {
    std::uint64_t instructions = 0;
    std::uint64_t cycles = 0;
};

class BlockCache {
public:
    explicit BlockCache(Environment& environment) : environment_(environment) {}

    Block& find(std::uint32_t pc) {
        Block*& recent = recent_[pc / 2 % recent_.size()];
        if (recent == nullptr || recent->start != pc) [[unlikely]] {
            recent = &find_or_decode(pc);
        }
        return *recent;
    }

    /// Forgets all decoded code. No block may be running.
    void flush();
    void set_longest_block(unsigned instructions);

    /// By the blocks' first addresses, flushed ones included.
    std::map<std::uint32_t, CodeCost> costs() const;

private:
    struct Fetched {
        Instruction instruction{};
        unsigned bytes = 2;
    };

    Block& find_or_decode(std::uint32_t pc);
    Block decode_block(std::uint32_t pc);
    Fetched fetch(std::uint32_t pc);
    void add_costs(std::map<std::uint32_t, CodeCost>& costs) const;

    Environment& environment_;
    unsigned longest_block_ = 64;
    std::array<Block*, 8192> recent_{};
    std::map<std::uint32_t, Block> blocks_;
    std::map<std::uint32_t, CodeCost> flushed_costs_;
};

}  // namespace dlavp::cpu_host
