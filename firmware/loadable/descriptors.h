#pragma once

#include "dlavp/firmware/loadable/container.h"

namespace dlavp::loadable {

/// Numbered as in the descriptors. An engine that is fed directly follows the one that feeds it.
enum class Engine : uint8_t { bdma, conv, sdp, pdp, cdp, rubik };
inline constexpr uint32_t engine_count = 6;

/// The moments of an operation that another can wait for.
enum class Event : uint8_t { none, completed, programmed, enabled, weights_fetched, data_fetched };

}  // namespace dlavp::loadable

// The records that describe a task, byte for byte. A "slot" is a position in the task's list of addresses.
namespace dlavp::loadable::wire {

inline constexpr Version descriptor_version{0, 12, 3};
inline constexpr uint8_t oldest_minor_version = 10;
inline constexpr uint8_t first_minor_version_with_offsets = 12;
inline constexpr int16_t none = -1;

struct Network {
    int16_t operations_slot = none;
    int16_t surfaces_slot = none;
    int16_t dependencies_slot = none;
    int16_t luts_slot = none;
    int16_t unused_slots[4] = {none, none, none, none};
    int16_t first_operation[engine_count] = {none, none, none, none, none, none};
    uint16_t regions_of_interest = 1;
    uint16_t operations = 0;
    uint16_t luts = 0;
    uint16_t addresses = 0;
    int16_t input_layer = 0;
    uint8_t dynamic_regions_of_interest = 0;
    uint8_t reserved = 0;
};

struct Consumer {
    int16_t operation = none;
    Event event = Event::completed;
    uint8_t reserved = 0;
};

/// One consumer on each engine, then the operation that feeds this one.
inline constexpr uint32_t consumer_count = engine_count + 1;

struct Dependencies {
    int16_t index = 0;
    int8_t region_of_interest = 0;
    Engine engine = Engine::conv;
    uint8_t waits = 0;  ///< So many events must come before it is enabled.
    uint8_t reserved[3] = {};
    Consumer consumers[consumer_count] = {};
};

enum class Place : uint16_t { dram, sram, engine };

/// The old layout lacks `offset`.
struct Cube {
    Place place = Place::engine;
    int16_t slot = none;
    uint32_t offset = 0;
    uint32_t bytes = 0;
    uint16_t width = 0;
    uint16_t height = 0;
    uint16_t channels = 0;
    uint16_t reserved = 0;
    uint32_t line_stride = 0;
    uint32_t surface_stride = 0;
    uint32_t plane_stride = 0;
};

/// Every engine's operation and its cubes take this much of their arrays.
inline constexpr uint32_t operation_bytes = 116;
inline constexpr uint32_t surface_bytes = 644;

// Positions of the cubes in an operation's surface record. The other engines have an input and an output.
enum ConvCube : uint32_t { conv_weights, conv_mask, conv_group_sizes, conv_input, conv_output, conv_cubes };
enum SdpCube : uint32_t { sdp_input, sdp_bs, sdp_bn, sdp_ew, sdp_output };
enum PlainCube : uint32_t { plain_input, plain_output };

/// A 64-bit number that is aligned to four bytes.
struct Wide {
    uint32_t low = 0;
    int32_t high = 0;

    static constexpr Wide of(int64_t value) {
        return {static_cast<uint32_t>(value), static_cast<int32_t>(value >> 32)};
    }
    constexpr int64_t value() const { return int64_t{high} << 32 | low; }
};

/// Follows a convolution's cubes.
struct SecondPlane {
    Wide distance{};
    uint32_t line_stride = 0;
};

struct Converter {
    int16_t scale = 1;
    uint8_t shift = 0;
    uint8_t enabled = 0;
    int32_t offset = 0;
};

struct Convolution {
    uint8_t winograd = 0;
    uint8_t reuse_data = 0;
    uint8_t reuse_weights = 0;
    uint8_t keep_data = 0;
    uint8_t keep_weights = 0;
    uint8_t reserved_0 = 0;
    uint16_t entries_per_slice = 0;
    uint8_t format = feature_format;
    uint8_t pixel_mapping = 0;
    uint16_t fetch_grain = 0;
    uint8_t reserved_1[8] = {};
    uint8_t batches = 1;
    uint8_t compressed = 0;
    uint8_t data_banks = 0;
    uint8_t weight_banks = 0;
    uint32_t batch_stride = 0;
    uint8_t log2_y_extension = 0;
    uint8_t signed_pixels = 0;
    uint16_t release_slices = 0;
    uint16_t extended_input[3] = {};  ///< These are width, height and channels.
    uint16_t extended_kernel[3] = {};
    uint16_t output_width = 0;
    uint16_t output_height = 0;
    uint32_t kernel_bytes = 0;
    int16_t mean[4] = {};
    uint8_t subtract_mean = 0;
    uint8_t stride[2] = {};
    uint8_t padding[4] = {};  ///< The order is left, right, top and bottom.
    uint8_t dilation[2] = {};
    uint8_t reserved_2[2] = {};
    uint8_t winograd_shift = 0;
    uint8_t input_precision = 0;
    uint8_t precision = 0;
    int16_t pad_value = 0;
    Converter input_converter{};
    Converter output_converter{};  ///< Only its shift exists in the hardware.
};

enum class Operands : uint8_t { per_layer, per_channel, per_element };
enum class Activation : uint8_t { none, relu, lut, prelu };
inline constexpr uint8_t uses_mul = 1;
inline constexpr uint8_t uses_alu = 2;

struct SdpStage {
    uint8_t enabled = 0;
    uint8_t alu_op = 0;
    uint8_t units = 0;
    Operands operands = Operands::per_layer;
    Activation activation = Activation::none;
    uint8_t alu_shift = 0;
    uint8_t mul_shift = 0;
    uint8_t operand_precision = 0;
    int32_t alu_value = 0;
    int32_t mul_value = 0;
    Converter alu_converter{};
    Converter mul_converter{};
};

struct Sdp {
    uint8_t input_precision = 0;
    uint8_t output_precision = 0;
    int16_t lut = none;
    Converter converter{};
    uint8_t winograd = 0;
    uint8_t batches = 1;
    uint16_t reserved = 0;
    uint32_t batch_stride = 0;
    SdpStage stages[3] = {};
};

struct Pdp {
    uint16_t input_widths[3] = {};  ///< The order is first, middle and last.
    uint16_t output_widths[3] = {};
    uint8_t strips = 1;
    uint8_t method = 0;
    uint8_t kernel_minus_one[2] = {};
    uint8_t stride[2] = {};
    uint8_t padding[4] = {};
    uint8_t precision = 0;
    uint8_t reserved = 0;
    int32_t pad_values[7] = {};
};

struct Cdp {
    uint8_t input_precision = 0;
    uint8_t output_precision = 0;
    int16_t lut = none;
    Converter input_converter{};
    Converter output_converter{};
    uint8_t window = 0;
    uint8_t bypass_squares = 0;
    uint8_t bypass_multiplier = 0;
    uint8_t reserved = 0;
};

struct Rubik {
    uint8_t mode = 0;
    uint8_t precision = 0;
    uint8_t stride[2] = {};
};

struct Transfer {
    int16_t source_slot = none;
    int16_t destination_slot = none;
    uint32_t line_bytes = 0;
    uint32_t lines = 0;
    uint32_t source_line_stride = 0;
    uint32_t destination_line_stride = 0;
    uint32_t surfaces = 0;
    uint32_t source_surface_stride = 0;
    uint32_t destination_surface_stride = 0;
};

/// Takes the place of BDMA's cubes. Its operation record holds only the count again.
struct Transfers {
    uint8_t source_place = 0;
    uint8_t destination_place = 0;
    uint16_t count = 0;
    Transfer transfers[20] = {};
};

struct Slope {
    int16_t scale = 0;
    int8_t shift = 0;
    uint8_t reserved = 0;
};

struct Lut {
    int16_t le_table[65] = {};
    int16_t lo_table[257] = {};
    int8_t le_offset_or_select = 0;
    uint8_t reserved_0 = 0;
    int8_t lo_select = 0;
    uint8_t reserved_1 = 0;
    Wide ends[4] = {};     ///< LE's start and end come before LO's.
    Slope slopes[4] = {};  ///< LE's underflow and overflow come before LO's.
    uint8_t hybrid_priority = 0;
    uint8_t underflow_priority = 0;
    uint8_t overflow_priority = 0;
    uint8_t le_is_linear = 0;
};

static_assert(sizeof(Network) == 40 && sizeof(Dependencies) == 36 && sizeof(Cube) == 32 && sizeof(Lut) == 700);
static_assert(sizeof(Convolution) == 92 && sizeof(Sdp) == operation_bytes && sizeof(Transfers) == surface_bytes);

// NVIDIA's CPU tasks.

struct CpuNetwork {
    int16_t operations_slot = none;
    int16_t buffers_slot = none;
    uint16_t operations = 0;
};

enum class CpuOpcode : uint8_t { power, softmax };

/// The old layout has the opcode, then at once `power`, `scale` and `shift`.
struct CpuOperation {
    CpuOpcode opcode = CpuOpcode::power;
    uint8_t reserved[3] = {};
    float input_scale = 1;
    float output_scale = 1;
    float power = 1;
    float scale = 1;
    float shift = 0;
};
inline constexpr uint32_t old_cpu_operation_bytes = 16;

enum class CpuFormat : uint16_t { int8, int8_in_small_atoms, old_fp16, fp16 };

/// Follows a 16-bit slot and, in the new layout, a 32-bit offset.
struct CpuBuffer {
    uint32_t bytes = 0;
    CpuFormat format = CpuFormat::int8;
    uint16_t width = 0;
    uint16_t height = 0;
    uint16_t channels = 0;
    uint32_t line_stride = 0;
    uint32_t surface_stride = 0;
};
inline constexpr uint32_t cpu_buffer_bytes = 256;

}  // namespace dlavp::loadable::wire
