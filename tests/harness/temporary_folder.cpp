#include "dlavp/tests/harness/temporary_folder.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "dlavp/support/files.h"

namespace dlavp::testing {

TemporaryFolder::TemporaryFolder() : root_(std::filesystem::temp_directory_path() / "dlavp-test-XXXXXX") {
    if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view content) const {
    write_file(path(name), content);
    return path(name);
}

}  // namespace dlavp::testing
