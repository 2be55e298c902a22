#include "dlavp/compiler/match/lowering/rearrange.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "dlavp/compiler/ir/graph/call.h"
#include "dlavp/compiler/match/lowering/channels.h"
#include "dlavp/compiler/match/lowering/rubik.h"
#include "dlavp/compiler/reference/reference.h"

namespace dlavp::compiler::matching {
namespace {

std::size_t index_in(const Factors& factors, const Factor& wanted) {
    return static_cast<std::size_t>(std::ranges::find(factors, wanted.stride, &Factor::stride) - factors.begin());
}

Factors::iterator iterator_at(Factors& factors, std::size_t index) {
    return factors.begin() + static_cast<std::ptrdiff_t>(index);
}

/// `some` with the strides that they have among `all`.
Factors strides_among(Factors some, const Factors& all) {
    for (Factor& factor : some) factor.stride = product_of(all, index_in(all, factor) + 1);
    return some;
}

/// Tracks which factors make up the cube's channels and its positions, as they are moved one by one.
class Rearrangement {
public:
    Rearrangement(Terms& terms, ClassId cube, const Factors& factors) : terms_(terms), cube_(cube) {
        for (const Factor& factor : factors)
            (factor.becomes_channel ? new_channels_ : new_positions_).push_back(factor);
        Factors stored = factors;
        std::ranges::sort(stored, std::greater(), &Factor::stride);
        channels_ = channels_of(stored);
        positions_ = positions_of(stored);
    }

    std::optional<ClassId> run() {
        if (!spread_channels() || !gather_positions() || !sort_positions()) return std::nullopt;
        return select_channels(terms_, cube_, offsets_of(strides_among(new_channels_, channels_)));
    }

private:
    /// Selects every combination of the channel factors that become positions, and weaves them in.
    bool spread_channels() {
        const Factors leaving = channels_of(new_positions_);
        if (leaving.empty()) return true;
        if (product_of(leaving) > most_pieces) return false;
        const Factors all = channels_;
        std::erase_if(channels_, [](const Factor& factor) { return !factor.becomes_channel; });
        const std::vector<std::int64_t> staying = offsets_of(strides_among(channels_, all));
        if (contract_channels(leaving, offsets_of(strides_among(leaving, all)), staying)) return true;
        // The selections' weights grow with the square of the channels, so the limit holds for all of them together.
        const bool must_fold = product_of(leaving) * plan_copies(terms_, staying).weights > 2 * most_made_up_weights;
        std::vector<ClassId> pieces;
        // The factor that is woven first must count fastest.
        for (const std::int64_t offset : offsets_of(strides_among({leaving.rbegin(), leaving.rend()}, all))) {
            std::vector<std::int64_t> chosen = staying;
            for (std::int64_t& channel : chosen) channel += offset;
            pieces.push_back(select_channels(terms_, cube_, std::move(chosen), must_fold));
        }
        for (const Factor& factor : leaving) {
            const std::size_t place = place_for(factor);
            std::vector<ClassId> woven;
            for (auto first = pieces.begin(); first != pieces.end(); first += factor.extent) {
                woven.push_back(weave(terms_, {first, first + factor.extent}, product_before(place)));
            }
            pieces = std::move(woven);
            positions_.insert(iterator_at(positions_, place), factor);
        }
        cube_ = pieces[0];
        return true;
    }

    /// A pixel shuffle is one selection and RUBIK. `blocks` has the first channel for each position of a cell.
    bool contract_channels(const Factors& leaving, const std::vector<std::int64_t>& blocks,
                           const std::vector<std::int64_t>& staying) {
        if (leaving.size() > 2 || index_in(new_positions_, leaving.back()) + 1 != new_positions_.size()) return false;
        const arch::Pair cell{u32(leaving.back().extent), leaving.size() == 2 ? u32(leaving[0].extent) : 1};
        const std::uint32_t channels = u32(std::ssize(staying));
        if (!can_contract(terms_.target(), cell, channels)) return false;
        // The gaps repeat real channels, which a convolution can compute and which widen no range.
        std::vector<std::int64_t> chosen;
        for (const std::int64_t first : blocks) {
            for (std::uint32_t c = 0; c < net::whole_atoms(channels, terms_.target().channel_atom()); ++c) {
                chosen.push_back(first + staying[c % channels]);
            }
        }
        cube_ = select_channels(terms_, cube_, std::move(chosen));
        if (leaving.size() == 2) {
            const std::size_t place = place_for(leaving[0]);
            cube_ = terms_.fold(cube_, product_before(place));
            positions_.insert(iterator_at(positions_, place), leaving[0]);
        }
        positions_.push_back(leaving.back());
        cube_ = fill_cells(terms_, cube_, net::Rubik::Mode::contract, cell, channels);
        return true;
    }

    bool gather_positions() {
        for (const Factor& factor : positions_of(new_channels_)) {
            if (factor.extent > most_pieces) return false;
            cube_ = join_channels(terms_, take_apart(factor));
            channels_.insert(channels_.begin(), factor);
        }
        return true;
    }

    bool sort_positions() {
        for (std::size_t place = 0; place < new_positions_.size(); ++place) {
            const Factor& factor = new_positions_[place];
            if (index_in(positions_, factor) == place) continue;
            if (factor.extent > most_pieces) return false;
            std::vector<ClassId> pieces = take_apart(factor);
            cube_ = weave(terms_, std::move(pieces), product_before(place));
            positions_.insert(iterator_at(positions_, place), factor);
        }
        return true;
    }

    std::vector<ClassId> take_apart(const Factor& factor) {
        const std::size_t index = index_in(positions_, factor);
        const std::int64_t length = product_of(positions_, index + 1);
        positions_.erase(iterator_at(positions_, index));
        return unweave(terms_, cube_, factor.extent, length);
    }

    /// The place is in front of the nearest present factor that is to follow it.
    std::size_t place_for(const Factor& factor) const {
        for (std::size_t later = index_in(new_positions_, factor) + 1; later < new_positions_.size(); ++later) {
            const std::size_t place = index_in(positions_, new_positions_[later]);
            if (place < positions_.size()) return place;
        }
        return positions_.size();
    }

    std::int64_t product_before(std::size_t place) const {
        return product_of(positions_) / product_of(positions_, place);
    }

    Terms& terms_;
    ClassId cube_;
    Factors channels_;
    Factors positions_;
    Factors new_channels_;
    Factors new_positions_;
};

/// Gives roughly the layers that it takes to move factors between channels and positions piece by piece.
std::int64_t pieces_to_move(const Factors& factors) {
    std::int64_t spread = 1;
    std::int64_t gathered = 0;
    for (const Factor& factor : factors) {
        if (factor.is_channel && !factor.becomes_channel) spread *= factor.extent;
        if (!factor.is_channel && factor.becomes_channel) gathered += factor.extent;
    }
    return spread + gathered;
}

bool repeats(const Factor& factor) { return factor.stride == 0; }

/// Gives the channel of the operand's own cube that each channel of the result repeats.
std::vector<std::int64_t> repeated_channels(Factors channels) {
    std::int64_t stride = 1;
    for (auto factor = channels.rbegin(); factor != channels.rend(); ++factor) {
        if (!repeats(*factor)) factor->stride = std::exchange(stride, stride * factor->extent);
    }
    return offsets_of(channels);
}

ClassId broadcast_constant(Terms& terms, const Tensor& constant, const Shape& shape) {
    Tensor whole = evaluate(Opcode::expand, {.shape = to_extents(shape)}, {&constant});
    return terms.add_tensor(Constant{.values = share(std::move(whole))}, shape);
}

}  // namespace

std::optional<ClassId> rearrange(Terms& terms, ClassId cube, const Factors& factors) {
    Factors swapped = factors;
    for (Factor& factor : swapped) factor.is_channel = !factor.is_channel;
    const std::int64_t rubik_layers = ceil_div(terms.size(cube).channels, terms.target().channel_atom()) + 2;
    if (pieces_to_move(swapped) + rubik_layers < pieces_to_move(factors)) {
        const std::optional<ClassId> start = swap_channels_and_positions(terms, cube);
        if (const auto moved = start ? Rearrangement(terms, *start, swapped).run() : std::nullopt) return moved;
    }
    return Rearrangement(terms, cube, factors).run();
}

std::optional<Factors> broadcast_factors(const Shape& operand, const Shape& shape, const Layout& layout) {
    Shape aligned(shape.size() - operand.size(), 1);
    aligned.insert(aligned.end(), operand.begin(), operand.end());
    std::optional<Factors> factors = factorise(shape, layout);
    if (!factors) return std::nullopt;
    for (Factor& factor : *factors) {
        const std::int64_t steps = factor.stride / stride_of(shape, factor.axis);
        factor.stride = aligned[factor.axis] == 1 ? 0 : steps * stride_of(aligned, factor.axis);
    }
    return factors;
}

std::optional<std::vector<float>> channel_values(const Tensor& constant, const Held& like) {
    if (constant.values.size() == 1) return std::vector<float>(u32(like.layout.channels), constant.values[0]);
    const std::optional<Factors> factors = broadcast_factors(constant.shape, like.shape, like.layout);
    if (!factors || !std::ranges::all_of(positions_of(*factors), repeats)) return std::nullopt;
    std::vector<float> values;
    for (const std::int64_t offset : offsets_of(channels_of(*factors))) values.push_back(constant.values[u32(offset)]);
    return values;
}

std::optional<ClassId> broadcast(Terms& terms, ClassId tensor, const Shape& shape, const Layout& layout,
                                 const arch::Size& size, Positions positions) {
    if (element_count(terms.shape(tensor)) == element_count(shape)) return terms.store(tensor, layout, size);
    const std::optional<Factors> factors = broadcast_factors(terms.shape(tensor), shape, layout);
    if (!factors) return std::nullopt;
    const Factors spatial = positions_of(*factors);
    const bool one_position = positions == Positions::one_if_alike && std::ranges::all_of(spatial, repeats);
    if (const Constant* known = terms.constant(tensor); known != nullptr && !one_position) {
        return terms.store(broadcast_constant(terms, *known->values, shape), layout, size);
    }

    Factors own = *factors;
    std::erase_if(own, repeats);
    ClassId cube = terms.store(tensor, layout_of(own).value_or(Layout{})).cube;
    for (std::size_t index = spatial.size(); index-- > 0 && !one_position;) {
        if (!repeats(spatial[index])) continue;
        if (spatial[index].extent > most_pieces) return std::nullopt;
        const auto runs = static_cast<std::int64_t>(terms.size(cube).positions()) / product_of(spatial, index + 1);
        cube = weave(terms, std::vector<ClassId>(u32(spatial[index].extent), cube), runs);
    }
    cube = terms.fold(cube, one_position ? 1 : size.height);
    return select_channels(terms, cube, repeated_channels(channels_of(*factors)));
}

}  // namespace dlavp::compiler::matching
