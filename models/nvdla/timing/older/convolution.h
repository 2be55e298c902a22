#pragma once

#include "dlavp/models/nvdla/timing/conv/shape.h"

namespace dlavp::timing::older {

/// Changes a shape's stripes and passes to those of the older design's CSC.
void shape_stripes(const arch::Convolution& conv, ConvShape& shape);

/// Sets the pace of the older design's CDMA, and adds the beats that it reads twice.
void pace_fetch(const arch::Convolution& conv, InputFetch& fetch);

}  // namespace dlavp::timing::older
