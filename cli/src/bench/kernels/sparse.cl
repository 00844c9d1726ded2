// y = A x for a matrix in compressed rows, with a work-item for each row.
kernel void sparse(global const uint *starts, global const uint *columns, global const float *values,
                   global const float *x, global float *y) {
    size_t row = get_global_id(0);
    float sum = 0.0f;
    for (uint i = starts[row]; i < starts[row + 1]; i++)
        sum += values[i] * x[columns[i]];
    y[row] = sum;
}
