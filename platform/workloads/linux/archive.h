#pragma once

#include <string>

#include "dlavp/support/files.h"

namespace dlavp::platform {

/// Writes the "newc" form of cpio, which Linux unpacks as its initramfs. A folder must come before its files.
class Archive {
public:
    /// The kernel unpacks one archive after another, so this may follow any initramfs.
    explicit Archive(Bytes earlier) : bytes_(std::move(earlier)) { align(); }

    void add_folder(const std::string& path) { add(path, 0040755, {}); }
    void add_file(const std::string& path, std::span<const std::uint8_t> content) { add(path, 0100755, content); }
    Bytes finish();

private:
    void add(const std::string& path, std::uint32_t mode, std::span<const std::uint8_t> content);
    void align() { bytes_.resize((bytes_.size() + 3) / 4 * 4); }

    Bytes bytes_;
};

}  // namespace dlavp::platform
