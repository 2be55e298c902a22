# A small convolutional network sorts Fashion-MNIST's pictures of clothes on the smallest NVDLA.
# The data is Debian's package dataset-fashion-mnist, which ./dev demo installs.
platform:
  nvdla: {config: nv_small, clock: 1 GHz}
  dram: {model: lpddr4-3200}
workload:
  model: ../networks/fashion.onnx
  calibration: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  limit: 1000
  preprocess: {scale: 1/255}
