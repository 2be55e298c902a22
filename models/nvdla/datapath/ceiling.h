#pragma once

namespace dlavp::datapath {

struct Ceiling {
    const char* instruction_set = "none";
    double multiply_adds_per_second = 0;
};

/// The most exact int8 multiply-adds that one thread can do: the convolution kernel's own instructions, on registers
/// alone. It is the best of several short runs, in the thread's processor time, and takes about 0.1 s.
Ceiling measure_ceiling();

}  // namespace dlavp::datapath
