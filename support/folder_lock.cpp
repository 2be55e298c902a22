#include "dlavp/support/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "dlavp/support/files.h"

namespace dlavp {

FolderLock::FolderLock(const std::string& folder) {
    make_folder(folder);
    descriptor_ = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    flock(descriptor_, LOCK_EX);  // some network file systems have no locks; replacing files whole still protects them
}

FolderLock::~FolderLock() { close(descriptor_); }

}  // namespace dlavp
