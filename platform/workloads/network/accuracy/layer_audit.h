#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/compiler/quantise/quantise.h"
#include "dlavp/platform/workloads/network/accuracy/agreement.h"

namespace dlavp::platform {

struct LayerAudit {
    std::string name{};
    std::vector<std::string> nodes{};
    compiler::net::TensorId tensor = 0;
    bool is_input = false;
    /// This compares with the float layer, given the inputs that the hardware had.
    Agreement isolated{};
    /// This compares with the float network.
    Agreement accumulated{};
    /// This is the part of the isolated error's energy that comes from values beyond the tensor's range.
    double clipped_energy = 0;
};

/// This is what the hardware stored for one sample, by tensor, in the program's scale. Not-a-number stands for an
/// element that never reached memory.
using StoredValues = std::map<compiler::net::TensorId, std::vector<float>>;

/// Follows samples through the float network twice: once exactly, and once from the hardware's results.
class Auditor {
public:
    explicit Auditor(const compiler::Quantised& quantised) : quantised_(quantised) {}

    /// Returns the isolated error of each element that it compared.
    StoredValues add_sample(std::vector<Tensor> inputs, StoredValues stored);
    /// Returns the inputs, then the layers whose results were stored. One that fed the next without storing is part of
    /// that.
    std::vector<LayerAudit> layers() const;

private:
    /// Compares one tensor, replaces the values in `local` by the hardware's, and returns the isolated errors.
    std::vector<float> audit(compiler::net::TensorId id, const std::vector<float>& stored, const Tensor& exact,
                             Tensor& local);
    std::vector<float> as_stored(compiler::net::TensorId id, const Tensor& values) const;

    const compiler::Quantised& quantised_;
    std::map<compiler::net::TensorId, LayerAudit> audits_;
};

}  // namespace dlavp::platform
