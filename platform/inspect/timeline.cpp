#include "dlavp/platform/inspect/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "dlavp/models/nvdla/arch/legality.h"
#include "dlavp/models/nvdla/timing/estimate.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using timing::Cycles;

constexpr std::size_t chart_columns = 72;
constexpr std::uint64_t memory_bands = 12;
/// Programs that move more are not drawn, as timing them would take long.
constexpr double most_drawn_bytes = 4e9;
/// Only a damaged file goes through its memory more often.
constexpr double most_passes = 500;
constexpr std::string_view layer_marks = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

struct TimedLayer {
    const loadable::HardwareLayer* layer = nullptr;
    std::uint32_t core = 0;
    Cycles start = 0;
    Cycles end = 0;
    char mark = ' ';
};

bool follows_on(const arch::Convolution& conv, const arch::Convolution& before) {
    const arch::BufferUse& use = conv.buffer;
    const arch::BufferUse& kept = before.buffer;
    const bool same_banks = use.data_banks == kept.data_banks && use.weight_banks == kept.weight_banks;
    return use.reuse_data == kept.keep_data && use.reuse_weights == kept.keep_weights &&
           (!use.reuse_data || (same_banks && conv.input == before.input)) &&
           (!use.reuse_weights || (same_banks && conv.weights == before.weights));
}

bool can_be_timed(const loadable::Program& program) {
    double bytes = 0;
    for (const loadable::Stage& stage : program.stages) {
        for (const loadable::Task& task : stage) {
            arch::Convolution before;
            for (const loadable::HardwareLayer& layer : task.layers) {
                const arch::Job& job = layer.job;
                if (arch::broken_rule(program.config, job) != nullptr) return false;
                if (job.has_conv() && !follows_on(job.conv, std::exchange(before, job.conv))) return false;
                // The fetch takes as long as this field says, whatever the kernels' size.
                if (job.has_conv()) bytes += job.conv.weights.bytes;
                arch::for_each_region(program.config, job, [&](arch::Role, const arch::Region& region) {
                    bytes += static_cast<double>(region.bytes());
                });
            }
        }
    }
    double memory = 0;
    for (const loadable::Region& region : program.regions) memory += static_cast<double>(region.size);
    return bytes > 0 && bytes <= std::min(most_drawn_bytes, most_passes * memory);
}

std::vector<TimedLayer> time_layers(const loadable::Program& program) {
    std::vector<TimedLayer> timed;
    std::map<std::string, char> marks;
    Cycles stage_end = 0;
    for (const loadable::Stage& stage : program.stages) {
        const Cycles stage_start = stage_end;
        for (const loadable::Task& task : stage) {
            std::vector<timing::QueuedJob> jobs;
            for (const loadable::HardwareLayer& layer : task.layers) {
                int after = -1;
                for (const std::uint32_t earlier : layer.after) {
                    if (earlier < jobs.size()) after = std::max(after, static_cast<int>(earlier));
                }
                jobs.push_back({&layer.job, after});
            }
            const std::vector<timing::LayerReport> reports = timing::estimate(program.config, jobs);
            for (std::size_t i = 0; i < reports.size(); ++i) {
                const loadable::HardwareLayer& layer = task.layers[i];
                const char mark =
                    marks.try_emplace(layer.name, layer_marks[marks.size() % layer_marks.size()]).first->second;
                const Cycles start = reports[i].start + reports[i].stall(timing::Stall::earlier_layer);
                timed.push_back({&layer, task.core, stage_start + start, stage_start + reports[i].end, mark});
                stage_end = std::max(stage_end, timed.back().end);
            }
        }
    }
    return timed;
}

/// One line of a chart, whose columns cover the whole run.
class Strip {
public:
    explicit Strip(Cycles length) : length_(length) {}

    void paint(Cycles start, Cycles end, char mark) {
        for (std::size_t column = column_of(start); column <= column_of(end - 1); ++column) {
            if (text_[column] == '.') text_[column] = mark;
        }
    }
    const std::string& text() const { return text_; }

private:
    std::size_t column_of(Cycles time) const {
        return std::clamp<Cycles>(time, 0, length_ - 1) * chart_columns / length_;
    }

    Cycles length_;
    std::string text_ = std::string(chart_columns, '.');
};

std::string schedule_chart(const std::vector<TimedLayer>& timed, Cycles length) {
    struct Row {
        const TimedLayer* first = nullptr;
        Strip strip;
        std::size_t parts = 0;
    };
    std::vector<Row> rows;
    std::map<std::pair<std::string, std::uint32_t>, std::size_t> row_of;
    for (const TimedLayer& each : timed) {
        const auto [entry, is_new] = row_of.try_emplace({each.layer->name, each.core}, rows.size());
        if (is_new) rows.push_back({&each, Strip(length)});
        rows[entry->second].strip.paint(each.start, each.end, each.mark);
        ++rows[entry->second].parts;
    }
    std::string text = fmt::format("\nSchedule: {} cycles with a memory of latency {}, the host's time left out\n",
                                   with_commas(length), timing::SimpleMemory{}.latency);
    for (const Row& row : rows) {
        text += fmt::format("{:>12} {} {} ({})\n", fmt::format("core {}", row.first->core), row.strip.text(),
                            printable(row.first->layer->name), row.parts);
    }
    return text;
}

/// A band is marked from the start of the layer that writes it to the end of the last that reads that.
std::string memory_chart(const loadable::Program& program, const loadable::Region& memory,
                         const std::vector<TimedLayer>& timed, Cycles length) {
    const std::uint64_t band_bytes = (memory.size + memory_bands - 1) / memory_bands;
    std::vector<Strip> strips(memory_bands, Strip(length));
    std::vector<const TimedLayer*> writers(memory_bands);
    for (const TimedLayer& each : timed) {
        arch::for_each_region(program.config, each.layer->job, [&](arch::Role role, const arch::Region& region) {
            const std::uint64_t offset = region.at.address - memory.at.address;
            if (region.at.ram != memory.at.ram || offset >= memory.size) return;
            for (std::uint64_t band = 0; band < memory_bands; ++band) {
                const std::uint64_t middle = band * band_bytes + band_bytes / 2;
                if (middle < offset || middle >= offset + region.extent()) continue;
                if (role == arch::Role::output) writers[band] = &each;
                if (const TimedLayer* writer = writers[band]) strips[band].paint(writer->start, each.end, writer->mark);
            }
        });
    }
    std::string text = fmt::format("\n{} scratch memory, {}: whose results it holds\n",
                                   memory.at.ram == arch::Ram::sram ? "SRAM" : "DRAM", size_text(memory.size));
    for (std::uint64_t band = 0; band < memory_bands; ++band) {
        text += fmt::format("{:>12} {}\n", size_text(band * band_bytes), strips[band].text());
    }
    return text;
}

}  // namespace

std::string draw_timeline(const loadable::Program& program) {
    if (!can_be_timed(program)) return "";
    const std::vector<TimedLayer> timed = time_layers(program);
    Cycles length = 1;
    for (const TimedLayer& each : timed) length = std::max(length, each.end);
    std::string text = schedule_chart(timed, length);
    for (const loadable::Region& region : program.regions) {
        if (region.use == loadable::Region::Use::scratch && region.size > 0) {
            text += memory_chart(program, region, timed, length);
        }
    }
    return text;
}

}  // namespace dlavp::platform
