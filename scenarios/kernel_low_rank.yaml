# A low-rank layer, written in its worst order: T would have a million elements.
# The compiler takes A * (B * x) instead. Try --set compile.match=direct to see what that gains.
workload:
  kernel: |
    size i = 1024, j = 32, k = 1024
    constant A, B, b
    T[i,k] = A[i,j] * B[j,k]
    y[i] = T[i,k] * x[k] + b[i]
expect:
  offload.host: {max: 0}
  accuracy.cosine: {min: 0.999}
