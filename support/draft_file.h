#pragma once

#include <cstddef>
#include <string>

namespace dlavp {

/// A file that takes its place only once it is whole. Until then it has no name, so not even a killed process leaves it
/// behind; on file systems that cannot do that, it has a hidden one. Threads may share it. Throws InputError.
class DraftFile {
public:
    /// With an empty `path` it is a temporary file, and is never published.
    explicit DraftFile(std::string path);
    ~DraftFile();
    DraftFile(const DraftFile&) = delete;
    DraftFile& operator=(const DraftFile&) = delete;

    void write_at(std::size_t offset, const void* data, std::size_t bytes) const;
    void read_at(std::size_t offset, void* data, std::size_t bytes) const;
    /// By which this process can open what has been written.
    std::string readable_path() const;

    /// Replaces whatever is at the path in one step, and returns the path.
    const std::string& publish() const;

private:
    [[noreturn]] void fail() const;

    std::string path_;
    std::string hidden_path_;
    int descriptor_ = -1;
    bool nameless_ = true;
};

}  // namespace dlavp
