#include "dlavp/models/nvdla/datapath/repetition.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "dlavp/models/nvdla/datapath/convolution/weights.h"
#include "dlavp/models/nvdla/datapath/sdp/program.h"

namespace dlavp::datapath {
namespace {

using Place = std::pair<arch::Ram, std::uint64_t>;

/// Whether two convolutions make the same of weights at one address.
bool read_alike(const arch::Config& config, const arch::Convolution& one, const arch::Convolution& other) {
    return !one.weights.compressed && !other.weights.compressed && one.precision == other.precision &&
           one.nan_to_zero == other.nan_to_zero && weight_layout(config, one) == weight_layout(config, other);
}

/// The extents of some regions, gaps included.
class Extents {
public:
    void add(const arch::Region& region) {
        Place begin{region.at.ram, region.at.address};
        std::uint64_t end = region.at.address + region.extent();
        for (auto other = last_touching(region); other != ends_.end(); other = last_touching(region)) {
            begin = std::min(begin, other->first);
            end = std::max(end, other->second);
            ends_.erase(other);
        }
        ends_[begin] = std::max(end, ends_[begin]);
    }

    bool touch(const arch::Region& region) const { return last_touching(region) != ends_.end(); }

private:
    using Ends = std::map<Place, std::uint64_t>;

    Ends::const_iterator last_touching(const arch::Region& region) const {
        const auto after = ends_.lower_bound({region.at.ram, region.at.address + region.extent()});
        if (after == ends_.begin()) return ends_.end();
        const auto last = std::prev(after);
        return last->first.first == region.at.ram && last->second > region.at.address ? last : ends_.end();
    }

    Ends ends_;  ///< None overlaps another.
};

bool is_sdp_operand(arch::Role role) { return role >= arch::Role::bs_operands && role <= arch::Role::ew_operands; }

void prefetch(const void* first, std::size_t bytes) {
    for (std::size_t i = 0; i < bytes; i += vector_alignment)
        __builtin_prefetch(static_cast<const char*>(first) + i, 0, 2);
}

/// A small layer would spend more time waiting for its first weights than multiplying.
void prefetch_start(const BufferedWeights& weights) {
    constexpr std::size_t most_bytes = 4096;
    if (weights.blocks.empty()) return;
    const KernelBlock& block = weights.blocks.front();
    if (!block.sparse) return prefetch(block.weights.data(), std::min(block.weights.size(), most_bytes));
    for (const auto& quads : block.quads) prefetch(quads.data(), std::span(quads).size_bytes());
    for (const auto& diagonal : block.diagonals) prefetch(diagonal.data(), std::span(diagonal).size_bytes());
}

}  // namespace

Repetition::Repetition(const arch::Config& config, Memory& memory, std::vector<CoreJob> jobs,
                       std::span<const arch::Region> changing)
    : jobs_(std::move(jobs)), programs_(jobs_.size()) {
    Extents written;
    for (const arch::Region& region : changing) written.add(region);
    for (const CoreJob& each : jobs_) {
        while (cores_.size() <= each.core) cores_.emplace_back(config, memory);
        for_each_region(config, each.job, [&](arch::Role role, const arch::Region& region) {
            if (role == arch::Role::output) written.add(region);
        });
    }
    std::map<Place, std::pair<const arch::Convolution*, KeptWeights*>> known;
    const auto is_constant = [&](const arch::Job& job, auto matters) {
        bool constant = true;
        for_each_region(config, job, [&](arch::Role role, const arch::Region& region) {
            constant = constant && !(matters(role) && written.touch(region));
        });
        return constant;
    };
    const auto kept_for = [&](const arch::Job& job) -> KeptWeights* {
        if (!is_constant(job, [](arch::Role role) { return role == arch::Role::weights; })) return nullptr;
        auto& [user, kept] = known[{job.conv.weights.at.ram, job.conv.weights.at.address}];
        if (user == nullptr || !read_alike(config, *user, job.conv)) kept = &weights_.emplace_back();
        user = &job.conv;
        return kept;
    };
    // A layer that reuses weights has those of the convolution before it, wherever its own registers point.
    std::vector<KeptWeights*> in_cbuf(cores_.size());
    for (const auto& [core, job] : jobs_) {
        if (job.has_conv() && !job.conv.buffer.reuse_weights) in_cbuf[core] = kept_for(job);
        kept_.push_back({job.has_conv() ? in_cbuf[core] : nullptr,
                         is_constant(job, is_sdp_operand) ? &programs_[kept_.size()] : nullptr});
    }
}

void Repetition::run() {
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
        const auto& [core, job] = jobs_[i];
        // Each address comes from what was fetched a job earlier.
        const auto ahead = [&](std::size_t jobs) {
            return i + jobs < jobs_.size() && kept_[i + jobs].weights != nullptr ? kept_[i + jobs].weights->get()
                                                                                 : nullptr;
        };
        if (const BufferedWeights* weights = ahead(3)) prefetch(weights, sizeof *weights);
        if (const BufferedWeights* weights = ahead(2); weights && !weights->blocks.empty())
            prefetch(weights->blocks.data(), sizeof(KernelBlock));
        if (const BufferedWeights* weights = ahead(1)) prefetch_start(*weights);
        if (i + 1 < jobs_.size()) prefetch(&jobs_[i + 1], sizeof(CoreJob));
        if (i + 2 < jobs_.size() && programs_[i + 2]) prefetch(programs_[i + 2].get(), sizeof(SdpProgram));
        if (i + 1 < jobs_.size() && programs_[i + 1]) __builtin_prefetch(programs_[i + 1]->estimate.gains);
        cores_[core].run(job, kept_[i]);
    }
}

}  // namespace dlavp::datapath
