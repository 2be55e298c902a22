#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct SHA256state_st;

namespace dlavp {

/// SHA-256, so that users can check it with sha256sum.
class Digest {
public:
    Digest();

    Digest& add(std::span<const std::uint8_t> bytes);
    Digest& add(std::string_view text);
    /// Throws InputError if the file cannot be read.
    Digest& add_file(const std::string& path);
    /// In hexadecimal. Nothing may be added afterwards.
    std::string finish();

private:
    std::unique_ptr<SHA256state_st, void (*)(SHA256state_st*)> state_;
};

}  // namespace dlavp
