#pragma once

#include <array>
#include <cstddef>
#include <map>

#include "dlavp/platform/result/measurements.h"

namespace dlavp::platform {

/// This says what had to wait for what in one inference, from the addresses and engines that were observed.
struct DependenceGraph {
    enum class Kind { layer, host, transfer };

    struct Operation : Span {
        Kind kind = Kind::layer;
        /// It keeps these busy, as "core0.conv", "host" or "link". The first counts as its own.
        std::vector<std::string> components{};
        std::uint64_t ready = 0;  ///< The last of its predecessors ended then.
        std::uint64_t slack = 0;  ///< It could have ended so much later without delaying the inference.
    };

    /// `buffer` is the reuse of memory, and `order` a wait that only the firmware's order explains.
    enum class Cause { data, buffer, engine, order };
    static constexpr std::array cause_names{"data", "buffer", "engine", "order"};

    struct Edge {
        std::size_t from = 0;
        std::size_t to = 0;
        Cause cause = Cause::data;
        std::uint64_t bytes = 0;
    };

    static constexpr std::size_t firmware = SIZE_MAX;

    /// A stretch of the critical path is spent in an operation, or in the firmware between two.
    struct Step {
        std::size_t operation = firmware;
        std::uint64_t start = 0;
        std::uint64_t end = 0;
    };

    std::vector<Operation> operations{};  ///< They are in the order of their ends.
    std::vector<Edge> edges{};
    std::vector<Step> critical_path{};
    /// These are the bytes between a component and a memory, and those that one component wrote for another.
    std::map<std::pair<std::string, std::string>, std::uint64_t> flows{};
    std::vector<PlacedRegion> regions{};

    std::string name_of(const Step& step) const {
        return step.operation == firmware ? "firmware" : operations[step.operation].name;
    }
};

inline const char* ram_name(arch::Ram ram) { return ram == arch::Ram::sram ? "sram" : "dram"; }

DependenceGraph build_dependence_graph(const Inference& inference);

}  // namespace dlavp::platform
