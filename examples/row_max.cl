// The largest element of each row. One workgroup of 128 takes a row.
kernel void row_max(global float *largest, global const float *rows, int width) {
  local float best[128];
  int me = get_local_id(0), row = get_group_id(0);
  best[me] = -INFINITY;
  for (int column = me; column < width; column += 128)
    best[me] = fmax(best[me], rows[row * width + column]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < 64) best[me] = fmax(best[me], best[me + 64]);
  for (int step = 32; step > 0; step /= 2)
    if (me < step) best[me] = fmax(best[me], best[me + step]);
  if (me == 0) largest[row] = best[0];
}
