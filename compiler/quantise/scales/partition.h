#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace dlavp::compiler {

/// Disjoint sets of numbers, each named by its least member.
class Partition {
public:
    explicit Partition(std::size_t size) : parents_(size) { std::iota(parents_.begin(), parents_.end(), 0); }

    std::size_t find(std::size_t member) {
        while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
        return member;
    }

    void unite(std::size_t a, std::size_t b) {
        a = find(a);
        b = find(b);
        parents_[std::max(a, b)] = std::min(a, b);
    }

private:
    std::vector<std::size_t> parents_;
};

}  // namespace dlavp::compiler
