#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "dlavp/compiler/ir/network/network.h"
#include "dlavp/compiler/match/egraph/egraph.h"

// The e-graph's language has two sorts. A *tensor* has any shape, and the host can compute it. A *cube* is feature
// data, which the accelerator computes. `Load` and `Store` lead from one to the other, and cancel where they meet.
namespace dlavp::compiler::matching {

/// This is a tensor or a cube of the user's data.
struct Input {
    std::size_t index = 0;
    std::int64_t inner = 1;  ///< This belongs to a cube's layout.
    bool operator==(const Input&) const = default;
};

/// This is a tensor or a cube that is known at compile time.
struct Constant {
    std::shared_ptr<const Tensor> values{};
    std::optional<ModelQuantisation> quantisation{};
    bool operator==(const Constant&) const = default;
};

/// This tensor is one of the graph's operators.
struct Operator {
    Opcode opcode = Opcode::identity;
    Attributes attributes{};
    bool operator==(const Operator&) const = default;
};

/// This tensor is its operand, rounded to the grid of a quantised model.
struct Round {
    net::Grid grid{};
    bool operator==(const Round&) const = default;
};

/// This tensor is a function of each element of one tensor.
struct Function {
    net::ScalarFunction function{};
    bool operator==(const Function&) const = default;
};

/// This tensor is what a cube holds. See `Layout` for `inner`.
struct Load {
    std::int64_t inner = 1;
    bool operator==(const Load&) const = default;
};

/// This cube is a tensor as feature data.
struct Store {
    std::int64_t inner = 1;
    bool operator==(const Store&) const = default;
};

/// This cube is a layer of the network, though perhaps one beyond the hardware's limits.
struct LayerTerm {
    net::Operation operation{};
    std::optional<net::Grid> grid{};
    bool operator==(const LayerTerm&) const = default;
};

/// This cube is any of another's channels, in any order.
struct Select {
    static constexpr std::int64_t zeros = -1;
    std::vector<std::int64_t> channels{};
    /// It is one of so many that convolutions for all would take too many weights. It may only fold into a neighbour.
    bool must_fold = false;
    bool operator==(const Select&) const = default;
};

/// This cube is another with a border.
struct Border {
    arch::Padding padding{};
    float value = 0;
    bool operator==(const Border&) const = default;
};

/// This is one of the model's results, which the platform reads from a tensor, or from a cube with this `inner`.
struct Output {
    std::size_t index = 0;
    std::optional<std::int64_t> inner{};
    bool operator==(const Output&) const = default;
};

using Symbol = std::variant<Input, Constant, Round, Function, Load, Store, Select, Border, Output, Operator, LayerTerm>;

struct Term {
    Symbol symbol{};
    Shape shape{};  ///< 1 x C x H x W for a cube
    bool is_cube = false;

    bool operator==(const Term&) const = default;

    /// Gives the symbol, or a layer's operation, if it is a T.
    template <typename T>
    const T* get() const {
        if constexpr (std::is_constructible_v<net::Operation, T>) {
            const auto* layer = std::get_if<LayerTerm>(&symbol);
            return layer == nullptr ? nullptr : std::get_if<T>(&layer->operation);
        } else {
            return std::get_if<T>(&symbol);
        }
    }
};

egraph::Kind kind_of(const Term& term);
/// Throws std::logic_error unless the kind is an operator's.
Opcode opcode_of(egraph::Kind kind);
std::size_t hash_of(const Term& term);

/// Gives what a name in a pattern stands for: an opcode, "unary", "binary", a symbol ("load") or a layer ("sdp").
std::vector<egraph::Kind> kinds_named(std::string_view name);

}  // namespace dlavp::compiler::matching
