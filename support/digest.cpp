#include "dlavp/support/digest.h"

// The EVP interface takes 2 ms to set itself up, a tenth of a small run.
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "dlavp/support/error.h"

namespace dlavp {

Digest::Digest() : state_(new SHA256_CTX, [](SHA256_CTX* state) { delete state; }) { SHA256_Init(state_.get()); }

Digest& Digest::add(std::span<const std::uint8_t> bytes) {
    SHA256_Update(state_.get(), bytes.data(), bytes.size());
    return *this;
}

Digest& Digest::add(std::string_view text) {
    SHA256_Update(state_.get(), text.data(), text.size());
    return *this;
}

Digest& Digest::add_file(const std::string& path) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
    std::array<std::uint8_t, 65536> block{};
    while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
        add(std::span(block).first(std::fread(block.data(), 1, block.size(), file.get())));
    }
    if (!file || std::ferror(file.get())) refuse(path, "cannot read the file: {}", std::strerror(errno));
    return *this;
}

std::string Digest::finish() {
    std::array<unsigned char, 32> bytes{};
    SHA256_Final(bytes.data(), state_.get());
    std::string text;
    for (const unsigned char byte : bytes) text += fmt::format("{:02x}", byte);
    return text;
}

}  // namespace dlavp
