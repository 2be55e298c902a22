// Matrix products as convolutions.

#include <algorithm>
#include <utility>

#include "dlavp/compiler/ir/program/limits.h"
#include "dlavp/compiler/match/lowering/rearrange.h"
#include "dlavp/compiler/match/lowering/weights.h"
#include "dlavp/compiler/match/rules/limits.h"
#include "dlavp/compiler/match/rules/rule.h"

namespace dlavp::compiler::matching {
namespace {

Shape batch_axes(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

bool has_one_constant_matrix(const Site& site) {
    return site.terms.constant(site.operand(1)) != nullptr &&
           element_count(batch_axes(site.terms.shape(site.operand(1)))) == 1;
}

/// Gives a cube in which each row of the left matrix is a run of whole positions, as after Flatten.
std::optional<Held> flattened_holder(const Site& site) {
    if (!has_one_constant_matrix(site)) return std::nullopt;
    const std::vector<Held> holders = site.terms.holders(site.operand());
    const std::int64_t depth = site.terms.shape(site.operand()).back();
    const auto is_plain = [&](const Held& held) { return held.layout.channels == depth; };
    if (std::ranges::any_of(holders, is_plain)) return std::nullopt;
    const auto found = std::ranges::find_if(holders, [&](const Held& held) { return depth % held.layout.span() == 0; });
    return found == holders.end() ? std::nullopt : std::optional(*found);
}

/// Gives the height of a window over all of a cube's positions: its own, unless another makes the window legal.
std::int64_t window_height(const arch::Size& size) {
    const auto positions = static_cast<std::int64_t>(size.positions());
    if (std::max(size.width, size.height) <= program::longest_conv_kernel) return size.height;
    for (std::int64_t height = 1; height <= program::longest_conv_kernel; ++height) {
        if (positions % height == 0 && positions / height <= program::longest_conv_kernel) return height;
    }
    return size.height;
}

Built dense_over_positions(Site& site) {
    Terms& terms = site.terms;
    const std::optional<Held> held = flattened_holder(site);
    if (!held) return std::nullopt;
    const Constant& matrix = *terms.constant(site.operand(1));
    const std::int64_t depth = held->shape.back();
    const std::int64_t kernels = site.shape().back();
    const std::int64_t rows = element_count(held->shape) / depth;
    const Layout& layout = held->layout;
    const std::int64_t height = rows == 1 ? window_height(terms.size(held->cube)) : 1;
    Tensor weights = transposed(matrix.values->values.data(),
                                {depth / layout.span(), layout.channels, layout.inner, kernels}, {3, 1, 0, 2});
    weights.shape = {kernels, layout.channels, height, depth / layout.channels / height};
    const net::Convolution convolution{.weights = share(std::move(weights)),
                                       .weight_scales = kernel_scales(matrix, matrix.values->shape.size() - 1)};
    const Reach reach{.output = {.height = u32(rows), .channels = u32(kernels)}};
    return site.load(convolve(terms, terms.fold(held->cube, rows * height), convolution, reach), {kernels, 1});
}

bool sums_along_rows(const Site& site) {
    const Held held = site.held();
    return has_one_constant_matrix(site) && held.layout.channels > 1 && held.layout.inner > 1 &&
           held.layout.inner == held.shape.back() && held.layout.span() * site.shape().back() <= most_made_up_weights;
}

Built dense_in_each_channel(Site& site) {
    const Held held = site.held();
    const std::int64_t depth = held.layout.inner;
    const std::int64_t kernels = site.shape().back();
    const std::int64_t rows = element_count(held.shape) / held.layout.span();
    const Tensor matrix =
        transposed(site.terms.constant(site.operand(1))->values->values.data(), {depth, kernels}, {1, 0});
    Tensor weights{{held.layout.channels * kernels, 1, 1, depth}, {}};
    for (std::int64_t channel = 0; channel < held.layout.channels; ++channel) {
        weights.values.insert(weights.values.end(), matrix.values.begin(), matrix.values.end());
    }
    const Layout layout{weights.shape[0], 1};
    const net::Convolution convolution{.weights = share(std::move(weights)), .groups = u32(held.layout.channels)};
    const Reach reach{.output = {.height = u32(rows), .channels = u32(layout.channels)}};
    return site.load(convolve(site.terms, site.terms.fold(held.cube, rows), convolution, reach), layout);
}

bool joins_flattened_maps(const Site& site) {
    constexpr std::size_t most_parts = 16;
    const std::vector<ClassId> parts = site.terms.operands(site.nodes.inner);
    const auto is_flattened = [&](ClassId part) {
        const auto is_plain = [&](const Held& held) { return held.layout.channels == held.shape.back(); };
        return site.terms.constant(part) == nullptr && std::ranges::none_of(site.terms.holders(part), is_plain);
    };
    return has_one_constant_matrix(site) && parts.size() <= most_parts &&
           site.inner<Operator>().attributes.axis + 1 == std::ssize(site.terms.shape(site.nodes.inner)) &&
           std::ranges::any_of(parts, is_flattened);
}

Built dense_by_parts(Site& site) {
    Terms& terms = site.terms;
    const Constant& matrix = *terms.constant(site.operand(1));
    const std::size_t summed_axis = matrix.values->shape.size() - 2;
    const bool keeps_scales = !kernel_scales(matrix, summed_axis + 1).empty();
    terms.attribute_to_all({site.nodes.root, site.nodes.inner});
    Built sum;
    std::int64_t first = 0;
    for (const ClassId part : terms.operands(site.nodes.inner)) {
        const std::int64_t depth = terms.shape(part).back();
        const Weights rows = share(gathered(*matrix.values, summed_axis, index_range(first, depth)));
        const ClassId own =
            terms.add_tensor(Constant{rows, keeps_scales ? matrix.quantisation : std::nullopt}, rows->shape);
        const ClassId product = terms.add_operator(Opcode::matmul, {part, own});
        sum = sum ? terms.add_operator(Opcode::add, {product, *sum}) : product;
        first += depth;
    }
    return sum;
}

/// This is a product in which operand `features` streams through the MAC array, and the other one is the kernels.
class Product {
public:
    Product(const Site& site, std::size_t features)
        : site_(site), terms_(site.terms), features_(features), kernels_(1 - features) {}

    /// For each matrix of the result, says which of an operand's it takes.
    std::vector<std::int64_t> matrices_of(std::size_t slot) const {
        return offsets_of(
            broadcast_factors(batch_axes(shape(slot)), batch_axes(site_.shape()), {}).value_or(Factors{}));
    }

    ClassId build() const {
        const Layout layout = axis_layout(site_.shape(), free_axis(site_.shape(), kernels_));
        if (matrix_count(kernels_) == 1) return site_.load(multiply(stored(features_), 0), layout);
        const std::vector<std::int64_t> left = matrices_of(features_);
        const std::vector<std::int64_t> right = matrices_of(kernels_);
        std::vector<ClassId> results;
        for (std::size_t index = 0; index < left.size(); ++index) {
            results.push_back(multiply(matrix(features_, left[index]), right[index]));
        }
        return site_.load(join(terms_, std::move(results), down.axis), layout);
    }

private:
    const Shape& shape(std::size_t slot) const { return terms_.shape(site_.operand(slot)); }
    std::int64_t matrix_count(std::size_t slot) const { return element_count(batch_axes(shape(slot))); }
    static std::size_t free_axis(const Shape& shape, std::size_t slot) { return shape.size() - 2 + slot; }
    std::size_t summed_axis(std::size_t slot) const { return free_axis(shape(slot), 1 - slot); }

    /// Gives an operand with the summed axis as its channels.
    ClassId stored(std::size_t slot) const {
        return terms_.store(site_.operand(slot), axis_layout(shape(slot), summed_axis(slot))).cube;
    }

    ClassId matrix(std::size_t slot, std::int64_t index) const {
        if (matrix_count(slot) == 1) return stored(slot);
        return crop(terms_, terms_.fold(stored(slot), matrix_count(slot)), down, index, 1);
    }

    ClassId multiply(ClassId cube, std::int64_t index) const {
        const Shape& all = shape(kernels_);
        arch::Size size = terms_.size(cube);
        size.channels = u32(all[free_axis(all, kernels_)]);
        const Constant* known = terms_.constant(site_.operand(kernels_));
        if (known == nullptr) {
            return terms_.add_layer(net::Sdp{.convolution = net::Convolution{}}, size, {cube, matrix(kernels_, index)});
        }
        const std::int64_t depth = all[summed_axis(kernels_)];
        const float* first = known->values->values.data() + index * depth * size.channels;
        Tensor weights = kernels_ == 1 ? transposed(first, {depth, size.channels}, {1, 0})
                                       : Tensor{{}, {first, first + depth * size.channels}};
        weights.shape = {size.channels, depth, 1, 1};
        const net::Convolution convolution{.weights = share(std::move(weights)),
                                           .weight_scales = kernel_scales(*known, free_axis(all, kernels_))};
        return convolve(terms_, cube, convolution, {.output = size});
    }

    const Site& site_;
    Terms& terms_;
    std::size_t features_;
    std::size_t kernels_;
};

template <std::size_t Features>
Built product_as_convolution(Site& site) {
    const std::int64_t matrices = element_count(batch_axes(site.shape()));
    if (element_count(batch_axes(site.terms.shape(site.operand(1 - Features)))) > 1 && matrices > most_pieces) {
        return site.refuse(limit::pieces, "it multiplies " + std::to_string(matrices) + " pairs of matrices");
    }
    return Product(site, Features).build();
}

constexpr Rule products[] = {
    {.name = "dense-over-positions",
     .summary = "A dense layer after Flatten is a convolution whose window covers the feature map.",
     .match = "(matmul)",
     .build = dense_over_positions},
    {.name = "dense-in-each-channel",
     .sort = Rule::Sort::semantic,
     .summary =
         "A product that sums over positions needs no transposing: it is a convolution with a group for each channel.",
     .match = "(matmul (load))",
     .when = sums_along_rows,
     .build = dense_in_each_channel},
    {.name = "dense-by-parts",
     .sort = Rule::Sort::semantic,
     .summary = "A dense layer of joined, flattened maps is the sum of one for each, so none needs moving.",
     .match = "(matmul (concat))",
     .when = joins_flattened_maps,
     .build = dense_by_parts},
    {.name = "product-streaming-left",
     .summary = "A matrix product is a 1 x 1 convolution whose kernels are the right matrix, constant or not.",
     .match = "(matmul)",
     .when =
         [](const Site& site) { return site.terms.constant(site.operand(0)) == nullptr && !flattened_holder(site); },
     .build = product_as_convolution<0>},
    {.name = "product-streaming-right",
     .summary = "Or its kernels are the left matrix.",
     .match = "(matmul)",
     .when = [](const Site& site) { return site.terms.constant(site.operand(1)) == nullptr; },
     .build = product_as_convolution<1>},
};

}  // namespace

std::span<const Rule> product_rules() { return products; }

}  // namespace dlavp::compiler::matching
