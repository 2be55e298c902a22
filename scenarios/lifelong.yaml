# A network that starts with no nodes and grows as it learns, with its concept nodes on NVDLA (docs/firmware.md).
# The data is Debian's package dataset-fashion-mnist, which ./dev demo installs.
platform:
  nvdla: {config: nv_large}
workload:
  learner: accelerator
  calibration: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  calibration_labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
  calibration_limit: 1000
  inputs: /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz
  limit: 2000
