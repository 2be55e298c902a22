#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/compiler/quantise/quantise.h"

namespace dlavp::platform {

/// The sums behind a comparison of the platform's values with the reference's.
struct Agreement {
    double cross = 0;
    double platform_energy = 0;
    double reference_energy = 0;
    double error_energy = 0;

    void add(double platform, double reference);
    double cosine() const;
    /// The error's root mean square over the reference's, or over the platform's if that is larger.
    double relative_error() const;
};

struct LayerAudit {
    std::string name{};
    std::vector<std::string> nodes{};
    bool is_input = false;
    /// Against the float layer, given the inputs that the hardware had.
    Agreement isolated{};
    /// Against the float network.
    Agreement accumulated{};
    /// The part of the isolated error's energy that comes from values beyond the tensor's range.
    double clipped_energy = 0;
};

/// What the hardware stored for one sample, by tensor, in the program's scale. Not-a-number stands for an element that
/// never reached memory.
using StoredValues = std::map<compiler::net::TensorId, std::vector<float>>;

/// Follows samples through the float network twice: once exactly, and once from the hardware's results.
class Auditor {
public:
    explicit Auditor(const compiler::Quantised& quantised) : quantised_(quantised) {}

    void add_sample(std::vector<Tensor> inputs, StoredValues stored);
    /// The inputs, then the layers whose results were stored. One that fed the next without storing is part of that.
    std::vector<LayerAudit> layers() const;

private:
    /// Compares one tensor, and replaces the values in `local` by the hardware's.
    void audit(compiler::net::TensorId id, const std::vector<float>& stored, const Tensor& exact, Tensor& local);
    std::vector<float> as_stored(compiler::net::TensorId id, const Tensor& values) const;

    const compiler::Quantised& quantised_;
    std::map<compiler::net::TensorId, LayerAudit> audits_;
};

}  // namespace dlavp::platform
