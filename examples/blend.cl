kernel void blend(global float *out, global const float *a, global const float *b, float t) {
  uint i = __builtin_amdgcn_workitem_id_x();
  out[i] = a[i] * t + b[i];
}
