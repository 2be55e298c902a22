#include "dlavp/platform/studies/regress/layer_pairs.h"

#include <algorithm>
#include <deque>

namespace dlavp::platform {
namespace {

class LayerPairing {
public:
    LayerPairing(const std::vector<LayerSnapshot>& before, const std::vector<LayerSnapshot>& after)
        : before_(before), after_(after), earlier_(after.size(), none), taken_(before.size()) {}

    /// Pairs free layers that have the same key, in their order. An empty key pairs with nothing.
    void by(std::string (*key)(const LayerSnapshot&)) {
        std::map<std::string, std::deque<std::size_t>> free;
        for (std::size_t i = 0; i < before_.size(); ++i) {
            if (!taken_[i]) free[key(before_[i])].push_back(i);
        }
        free.erase("");
        for (std::size_t i = 0; i < after_.size(); ++i) {
            std::deque<std::size_t>& alike = free[key(after_[i])];
            if (earlier_[i] != none || alike.empty()) continue;
            pair(alike.front(), i);
            alike.pop_front();
        }
    }

    /// Pairs runs of free layers that are equally long, and follow the same layer.
    void by_position() {
        for (std::size_t start = 0, end = 0; start < after_.size(); start = ++end) {
            while (end < after_.size() && earlier_[end] == none) ++end;
            const std::size_t first = start == 0 ? 0 : earlier_[start - 1] + 1;
            std::size_t last = first;
            while (last < before_.size() && !taken_[last]) ++last;
            for (std::size_t i = 0; last - first == end - start && i < end - start; ++i) pair(first + i, start + i);
        }
    }

    std::vector<LayerPair> pairs() const {
        std::vector<LayerPair> pairs;
        pairs.reserve(after_.size());
        for (std::size_t i = 0; i < after_.size(); ++i)
            pairs.push_back({earlier_[i] == none ? nullptr : &before_[earlier_[i]], &after_[i]});
        for (std::size_t i = 0; i < before_.size(); ++i) {
            if (!taken_[i]) pairs.push_back({&before_[i], nullptr});
        }
        return pairs;
    }

private:
    static constexpr std::size_t none = SIZE_MAX;

    void pair(std::size_t before, std::size_t after) {
        earlier_[after] = before;
        taken_[before] = true;
    }

    const std::vector<LayerSnapshot>& before_;
    const std::vector<LayerSnapshot>& after_;
    std::vector<std::size_t> earlier_;  ///< This is each later layer's partner.
    std::vector<bool> taken_;
};

std::vector<std::string> sorted_names(const std::vector<LayerSnapshot>& layers) {
    std::vector<std::string> names(layers.size());
    std::ranges::transform(layers, names.begin(), &LayerSnapshot::name);
    std::ranges::sort(names);
    return names;
}

}  // namespace

std::vector<LayerPair> pair_layers(const std::vector<LayerSnapshot>& before, const std::vector<LayerSnapshot>& after) {
    const auto name = [](const LayerSnapshot& layer) { return layer.name; };
    const auto shape = [](const LayerSnapshot& layer) { return layer.shape; };
    const auto both = [](const LayerSnapshot& layer) { return layer.shape + "\n" + layer.name; };
    LayerPairing pairing(before, after);
    if (sorted_names(before) == sorted_names(after)) {
        pairing.by(name);
        return pairing.pairs();
    }
    // Exporters number their nodes, so after a shift a name may belong to a neighbour of the same shape.
    if (!std::ranges::equal(before, after, {}, shape, shape)) pairing.by(both);
    pairing.by(shape);
    pairing.by(name);
    pairing.by_position();
    return pairing.pairs();
}

}  // namespace dlavp::platform
