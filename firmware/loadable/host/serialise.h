#pragma once

#include <span>

#include "dlavp/firmware/loadable/host/program.h"

// The entries of NVIDIA's container, and their way into a FlatBuffer.
namespace dlavp::loadable {

struct Entries {
    struct Blob {
        std::string name{};
        std::span<const std::uint8_t> data{};
        Interface interface = Interface::none;
        Version version{};
    };
    struct Memory {
        arch::Ram ram = arch::Ram::dram;
        std::uint16_t flags = memory_flag::allocate;
        std::uint64_t size = 0;
        std::string blob{};  ///< This blob fills it, if one is named.
        std::uint16_t bind_id = 0;
        std::uint16_t tensor = 0;
    };
    struct Address {
        std::uint16_t memory = 0;
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
    };
    struct Task {
        Interface interface = Interface::accelerator;
        std::int16_t core = 0;
        std::vector<std::uint16_t> addresses{};
    };
    struct Tensor {
        std::string name{};
        Address bytes{};
        Layout layout{};
        std::uint8_t pixel_format = feature_format;
    };

    std::vector<Blob> blobs{};
    std::vector<Memory> memories{};
    std::vector<Address> addresses{};
    std::vector<Task> tasks{};
    std::vector<Tensor> tensors{};
    std::vector<std::vector<std::uint16_t>> submissions{};
};

/// Blobs lie at multiples of `region_alignment`, so that the cores can read constants straight from a loaded file.
Bytes serialise(const Entries& entries);

}  // namespace dlavp::loadable
