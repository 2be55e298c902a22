#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"
#include "dlavp/support/error.h"

// Tensor kernels in index notation:
//
//     size i = 512, j = 16, k = 512
//     constant A, B, b
//     T[i,k] = A[i,j] * B[j,k]
//     y[i] = T[i,k] * x[k] + b[i]
//
// Each product is summed over the indices that the left side lacks. Tensors that are only read are inputs, unless they
// are constant, and those that are never read are outputs.
namespace dlavp::compiler::kernel {

/// This is a mistake in a kernel's text, for the caller to place in its file.
class Mistake : public InputError {
public:
    Mistake(std::size_t offset, const std::string& message, std::string way_out)
        : InputError(message), at(offset), advice(std::move(way_out)) {}

    std::size_t at;  ///< This is an offset into the text.
    std::string advice;
};

struct Name {
    std::string text{};
    std::size_t at = 0;
};

struct Access {
    Name tensor{};
    std::vector<Name> indices{};
};

struct Product {
    float coefficient = 1;
    std::vector<Access> factors{};
};

struct Equation {
    Access result{};
    std::vector<Product> terms{};
};

struct Kernel {
    std::map<std::string, std::int64_t> sizes{};
    std::vector<Name> constants{};
    std::vector<Equation> equations{};
};

/// Throws Mistake.
Kernel parse(std::string_view text);

/// The products are taken from left to right; matching finds a better order. A constant that `values` lacks is filled
/// by `random_tensor`. Throws Mistake.
Graph to_graph(const Kernel& kernel, const std::map<std::string, Tensor>& values = {});

/// Uniform in [-1, 1), and the same for the same seed on every machine.
Tensor random_tensor(const Shape& shape, const std::string& seed);

}  // namespace dlavp::compiler::kernel
