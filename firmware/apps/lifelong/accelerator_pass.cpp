#include "dlavp/firmware/apps/lifelong/forward.h"
#include "dlavp/firmware/driver/core.h"
#include "dlavp/firmware/driver/encode.h"
#include "dlavp/firmware/driver/nvdla.h"
#include "dlavp/models/nvdla/arch/cbuf.h"

// The concept nodes on NVDLA: each is a kernel of a 1 x 1 convolution, and SDP adds its bias and applies ReLU. Weights
// are changed where they lie, and the layer grows a kernel group at a time, so nothing ever moves. While the weights
// stay the same and fit in CBUF, they are not fetched again.
namespace dlavp::lifelong {
namespace {

constexpr auto int8 = arch::Precision::int8;
constexpr uint32_t core = 0;

arch::Location in_dram(const void* bytes) { return {arch::Ram::dram, reinterpret_cast<uintptr_t>(bytes)}; }

driver::Settings settings;
arch::Job job;

class AcceleratorPass final : public ForwardPass {
public:
    explicit AcceleratorPass(Dimensions dimensions)
        : ForwardPass(dimensions),
          config_(firmware::boot_config()),
          weights_(allocate_zeroed<int8_t>(most_nodes * dimensions.inputs + config_.cbuf_entry_bytes())),
          biases_(allocate_zeroed<int16_t>(most_nodes)),
          places_(firmware::make_array<Place>(dimensions.inputs)) {
        const auto layout = arch::direct_weight_layout(config_, int8, {1, 1, dimensions.inputs}, most_nodes);
        for (uint32_t i = 0; i < dimensions.inputs; ++i) {
            const auto first = static_cast<uint32_t>(layout.offset(0, i, 0, 0));
            places_[i] = {first, static_cast<uint32_t>(layout.offset(1, i, 0, 0)) - first};
        }
        constexpr driver::Engine downstream_first[] = {driver::Engine::sdp, driver::Engine::conv};
        Unit* next = units_;
        for (const driver::Engine engine : downstream_first) {
            for (const arch::Unit unit : driver::units_of(engine)) {
                *next++ = {address_of(arch::producer_field(unit).reg), address_of(arch::enable_field(unit).reg)};
            }
        }
        describe_layer();
        while (DLAVP_READ(core, cdma, S_CBUF_FLUSH_STATUS) == 0) {
        }
    }

    void store_weights(uint32_t node, const int16_t* weights, Array<const uint16_t> changed) override {
        const uint32_t within = node % config_.atomic_k;
        int8_t* group = weights_ + (node - within) * dimensions_.inputs;
        const Place* places = places_.items;
        for (const uint16_t i : changed) group[places[i].first + within * places[i].step] = whole_part(weights[i]);
        if (changed.count != 0) kernels_in_buffer_ = 0;
    }

    void store_bias(uint32_t node, int16_t bias) override { biases_[node] = bias; }

private:
    /// Where an input's weights lie in a kernel group.
    struct Place {
        uint32_t first = 0;
        uint32_t step = 0;
    };

    struct Unit {
        uint32_t pointer = 0;
        uint32_t enable = 0;
    };

    /// All that differs from one pass's descriptors to another's.
    struct Variant {
        uint32_t kernels = 0;
        bool reuses_weights = false;

        bool operator==(const Variant&) const = default;
    };

    uint32_t address_of(arch::Register reg) const { return driver::core_base(core) + register_address(config_, reg); }

    void activate() override {
        const uint32_t kernels = (count_ + config_.atomic_k - 1) & -config_.atomic_k;
        const Variant variant{kernels, kernels == kernels_in_buffer_};
        for (const Unit& unit : units_) dlavp_write(unit.pointer, group_);
        if (programmed_[group_] != variant) program(variant);
        for (const Unit& unit : units_) dlavp_write(unit.enable, 1);
        dlavp_wait_for(core, DLAVP_DONE_SDP << group_);
        kernels_in_buffer_ = kernels <= most_kept_ ? kernels : 0;
        group_ ^= 1;
    }

    void describe_layer() {
        const uint32_t inputs = dimensions_.inputs;
        arch::Convolution& conv = job.conv;
        conv.input = arch::packed_cube(config_, int8, {1, 1, inputs}, in_dram(input));
        conv.line_packed = conv.surface_packed = true;
        conv.weights = {.at = in_dram(weights_), .kernel = {1, 1, inputs}, .kernels = config_.atomic_k};
        conv.buffer.entries_per_slice = arch::entries_per_slice(config_, conv);
        conv.buffer.data_banks = arch::data_banks_needed(config_, conv);
        conv.buffer.weight_banks = config_.cbuf_banks - conv.buffer.data_banks;
        for (; conv.weights.kernels <= most_nodes; conv.weights.kernels += config_.atomic_k) {
            conv.weights.bytes = weight_bytes(conv.weights.kernels);
            if (arch::all_weight_banks(config_, conv) <= conv.buffer.weight_banks) most_kept_ = conv.weights.kernels;
        }
        arch::SdpStage& stage = job.sdp.bs;
        stage.enabled = stage.relu = true;
        stage.alu = {.enabled = true, .from_memory = true, .shift = bias_shift};
        stage.stream = {.enabled = true, .at = in_dram(biases_)};
        job.sdp.converter.shift = dimensions_.hidden_shift();
    }

    uint32_t weight_bytes(uint32_t kernels) const {
        return arch::align_up(kernels * dimensions_.inputs, config_.cbuf_entry_bytes());
    }

    void program(Variant variant) {
        const arch::Size nodes{1, 1, variant.kernels};
        arch::Convolution& conv = job.conv;
        conv.weights.kernels = variant.kernels;
        conv.weights.bytes = weight_bytes(variant.kernels);
        conv.buffer.reuse_weights = variant.reuses_weights;
        conv.buffer.keep_weights = variant.kernels <= most_kept_;
        conv.output = job.sdp.input.size = nodes;
        job.sdp.output = arch::packed_cube(config_, int8, nodes, in_dram(activations));

        settings.clear();
        driver::encode(config_, conv, settings);
        driver::encode(job.sdp, {.fed = true}, settings);
        for (const arch::RegisterValue& value : settings) dlavp_write(address_of(value.reg), value.bits);
        programmed_[group_] = variant;
    }

    arch::Config config_;
    int8_t* weights_;
    int16_t* biases_;
    Array<Place> places_;
    Unit units_[7] = {};
    uint32_t most_kept_ = 0;  ///< kernels that fit in CBUF
    uint32_t kernels_in_buffer_ = 0;
    uint32_t group_ = 0;
    Variant programmed_[2] = {};
};

}  // namespace

ForwardPass& make_accelerator_pass(Dimensions dimensions) {
    return *new (dlavp_allocate(sizeof(AcceleratorPass), alignof(AcceleratorPass))) AcceleratorPass(dimensions);
}

}  // namespace dlavp::lifelong
