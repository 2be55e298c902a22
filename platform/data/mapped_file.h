#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace dlavp::platform {

/// A file's content, unpacked if it is gzipped or in an .npz archive, that takes memory only while it is looked at.
class MappedFile {
public:
    /// `path` may end in ".npz:NAME" to choose among an archive's arrays.
    explicit MappedFile(const std::string& path);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    std::span<const std::uint8_t> bytes() const { return {static_cast<const std::uint8_t*>(address_), size_}; }
    /// Gives back the pages that were read, so that memory stays flat over a long data set.
    void release() const;

private:
    void map(const std::string& path, int descriptor);

    void* address_ = nullptr;
    std::size_t size_ = 0;
};

/// The file that holds `path`: itself, or the archive of "data.npz:NAME".
std::string containing_file(const std::string& path);

}  // namespace dlavp::platform
