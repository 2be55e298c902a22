#pragma once

#include "dlavp/firmware/loadable/bytes.h"

// NVIDIA's container is a FlatBuffer. The FlatBuffers library needs the C++ library, which the firmware lacks, so the
// little that it takes to read one is here.
namespace dlavp::loadable {

// Each table's fields, in the order of the schema.
// clang-format off
enum class RootField { version, tasks, memories, addresses, events, blobs, tensors, relocations, submissions };
enum class BlobField { name, size, interface, sub_interface, version, data };
enum class MemoryField { id, domain, flags, size, alignment, contents, offsets, bind_id, tensor };
enum class TaskField { id, interface, instance, addresses, pre_actions, post_actions };
enum class AddressField { id, memory, offset, size };
enum class SubmissionField { id, tasks };
enum class TensorField {
    name, id, memory, size, offset, data_format, data_type, category, pixel_format, pixel_mapping, n, c, h, w,
    element_stride, line_stride, surface_stride,
};
// clang-format on

struct Version {
    uint8_t major = 0;
    uint8_t minor = 0;
    uint8_t patch = 0;
};
inline constexpr Version container_version{0, 7, 0};

/// What runs a task. NVIDIA's runtime refuses the third, which is ours.
enum class Interface : uint32_t { none, accelerator, cpu, host_steps = 0x64760001 };

namespace memory_flag {
inline constexpr uint16_t allocate = 1;
inline constexpr uint16_t fill = 2;
inline constexpr uint16_t input = 4;
inline constexpr uint16_t output = 8;
}  // namespace memory_flag

inline constexpr uint8_t sram_domain = 1;
enum class TensorType : uint8_t { unknown, fp32, fp16, int16, int8 };
enum class TensorCategory : uint8_t { image, weight, feature };
/// These follow the pixel formats.
inline constexpr uint8_t feature_format = 36;
inline constexpr uint8_t small_feature_format = 37;

class Table;

/// A vector of tables or of strings.
class List {
public:
    List() = default;
    List(ByteSpan file, uint32_t first, uint32_t count) : file_(file), first_(first), count_(count) {}

    uint32_t size() const { return count_; }
    Table operator[](uint32_t index) const;
    ByteSpan text(uint32_t index) const;

private:
    uint32_t slot(uint32_t index) const;

    ByteSpan file_{};
    uint32_t first_ = 0;
    uint32_t count_ = 0;
};

/// A field that is absent reads as zero or empty.
class Table {
public:
    /// The table that the offset at `pointer` leads to.
    Table(ByteSpan file, uint32_t pointer);

    template <typename T, typename Field>
    T get(Field field) const {
        const uint32_t at = find(static_cast<uint32_t>(field));
        return at == 0 ? T{} : file_.get<T>(at);
    }
    /// The bytes of a string, or of a vector of scalars.
    template <typename Element = uint8_t, typename Field>
    ByteSpan array(Field field) const {
        return vector(static_cast<uint32_t>(field), sizeof(Element));
    }
    template <typename Field>
    List list(Field field) const {
        const ByteSpan offsets = array<uint32_t>(field);
        return {file_, static_cast<uint32_t>(offsets.data - file_.data), offsets.size / uint32_t{sizeof(uint32_t)}};
    }

private:
    uint32_t find(uint32_t field) const;
    ByteSpan vector(uint32_t field, uint32_t element_bytes) const;

    ByteSpan file_{};
    uint32_t at_ = 0;
    ByteSpan fields_{};
};

/// Entries of every list are known by their position.
struct Container {
    explicit Container(ByteSpan file);

    /// The data of the first blob of this name, or nothing.
    ByteSpan blob(const char* name) const;
    /// The blob that a memory entry names, which must exist.
    Table blob(ByteSpan name) const;
    /// That of the blobs which hold the accelerator's descriptors.
    Version descriptor_version() const;

    List tasks{};
    List memories{};
    List addresses{};
    List blobs{};
    List tensors{};
    List submissions{};
};

}  // namespace dlavp::loadable
