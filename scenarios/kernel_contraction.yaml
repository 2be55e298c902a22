# A three-tensor contraction: two factor matrices shrink two axes of a cube of data.
# Multiplying U and V first, as written, would make a tensor of four axes.
workload:
  kernel: |
    size i = 24, j = 48, k = 64, p = 8, q = 16
    constant U, V
    G[i,p,q] = U[j,p] * V[k,q] * X[i,j,k]
expect:
  offload.host: {max: 0}
  accuracy.cosine: {min: 0.999}
