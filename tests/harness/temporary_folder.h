#pragma once

#include <string>
#include <string_view>

namespace dlavp::testing {

/// An empty folder that is removed, with its content, at the end of the scope.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    std::string path(const std::string& name = "") const { return root_ + "/" + name; }
    /// Writes a file, making its folders, and returns its path.
    std::string write(const std::string& name, std::string_view content) const;

private:
    std::string root_;
};

}  // namespace dlavp::testing
