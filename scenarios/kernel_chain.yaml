# Three matrices that arrive at run time, applied to a vector. As written that is two matrix products;
# the compiler makes it three matrix-vector products.
platform:
  nvdla: {config: nv_large}
workload:
  kernel: |
    size i = 256, j = 192, k = 256, l = 128
    y[i] = A[i,j] * B[j,k] * C[k,l] * x[l]
expect:
  offload.host: {max: 0}
  accuracy.cosine: {min: 0.999}
