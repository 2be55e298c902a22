dlavp_fuzzer(onnx USES import reference)
