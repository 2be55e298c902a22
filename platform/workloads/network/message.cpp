#include "dlavp/platform/workloads/network/message.h"

#include <utf8cpp/utf8.h>

#include <cassert>
#include <cstring>
#include <type_traits>

namespace dlavp::platform {
namespace {

/// Writes or reads, so that each struct's members are listed once.
class Courier {
public:
    explicit Courier(std::string& output) : output_(&output) {}
    explicit Courier(std::string_view& input) : input_(&input) {}

    void carry(Measurements& all) {
        auto& [workloads, cycles, instructions, dram, sram, traffic, warnings] = all;
        carry_all(workloads, cycles, instructions, dram, sram, traffic, warnings);
    }

private:
    void carry(WorkloadMeasurements& workload) {
        auto& [first, regions, samples, mean_latency, worst_latency, interval, missed] = workload;
        carry_all(first, regions, samples, mean_latency, worst_latency, interval, missed);
    }

    void carry(Inference& inference) {
        auto& [total, accelerator, host, dram_read, dram_write, sram_read, sram_write, layers, steps, copies] =
            inference;
        carry_all(total, accelerator, host, dram_read, dram_write, sram_read, sram_write, layers, steps, copies);
    }

    void carry(Span& span) {
        auto& [name, nodes, start, end, reads, writes] = span;
        carry_all(name, nodes, start, end, reads, writes);
    }

    void carry(LayerSpan& layer) {
        carry_all(static_cast<Span&>(layer), layer.core, layer.engine, layer.pipeline, layer.work, layer.stalls,
                  layer.macs, layer.dram_read_bytes, layer.dram_write_bytes, layer.sram_read_bytes,
                  layer.sram_write_bytes, layer.validated, layer.rtl_cycles);
    }

    void carry(CopySpan& copy) { carry_all(static_cast<Span&>(copy), copy.to_card, copy.bytes); }
    void carry(PlacedRegion& region) { carry_all(region.name, region.at, region.bytes); }

    void carry(std::string& text) {
        carry_size(text);
        carry_bytes(text.data(), text.size());
        if (input_ == nullptr || utf8::is_valid(text.data(), text.data() + text.size())) return;
        text = utf8::replace_invalid(text);
    }

    template <typename Item>
    void carry(std::vector<Item>& items) {
        carry_size(items);
        for (Item& item : items) carry(item);
    }

    template <typename Plain>
    void carry(Plain& value) {
        static_assert(std::is_trivially_copyable_v<Plain>);
        carry_bytes(&value, sizeof value);
    }

    template <typename... Members>
    void carry_all(Members&... members) {
        (carry(members), ...);
    }

    template <typename Sequence>
    void carry_size(Sequence& sequence) {
        std::size_t size = sequence.size();
        carry(size);
        sequence.resize(size);
    }

    void carry_bytes(void* bytes, std::size_t count) {
        if (input_ == nullptr) {
            output_->append(static_cast<const char*>(bytes), count);
            return;
        }
        assert(count <= input_->size());
        std::memcpy(bytes, input_->data(), count);
        input_->remove_prefix(count);
    }

    std::string* output_ = nullptr;
    std::string_view* input_ = nullptr;
};

}  // namespace

std::string pack_measurements(Measurements measured) {
    std::string message;
    Courier{message}.carry(measured);
    return message;
}

Measurements unpack_measurements(std::string_view& message) {
    Measurements measured;
    Courier{message}.carry(measured);
    return measured;
}

}  // namespace dlavp::platform
