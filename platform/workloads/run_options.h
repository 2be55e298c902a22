#pragma once

#include "dlavp/platform/result/analyse.h"
#include "dlavp/platform/workloads/file_cache.h"
#include "dlavp/support/output_folder.h"
#include "dlavp/support/progress.h"

namespace dlavp::platform {

/// These say how a run does its work and what it keeps. None of them changes a figure.
struct RunOptions {
    unsigned jobs = 1;
    Detail detail = Detail::layers;  ///< `graph` also measures each layer's accuracy.
    bool keep_outputs = true;        ///< The result then holds the outputs as arrays.
    Progress progress{};
    /// It gets drafts of outputs, dumps and the console's text, for the caller to commit. Without it no file is
    /// written.
    OutputFolder* folder = nullptr;
    std::string loadable_cache{};  ///< Runs share what they compile through this folder, if one is named.
    std::shared_ptr<FileCache> files = std::make_shared<FileCache>();
};

}  // namespace dlavp::platform
