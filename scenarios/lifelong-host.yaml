# The growing network of lifelong.yaml on the host alone. It learns the same weights, and takes longer.
extends: lifelong.yaml
workload:
  learner: host
