// Replaces the lower triangle of one block on the diagonal of a row-major n by n matrix with its Cholesky factor.
// One group does it, with a work-item for each row of the block.

#define BLOCK 64

kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1)))
void factor_block(global float *matrix, uint n, uint start) {
    local float columns[BLOCK][BLOCK];
    global float *block = matrix + start * n + start;
    uint i = get_local_id(0);

    for (uint row = 0; row < BLOCK; row++)
        columns[i][row] = block[row * n + i];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint j = 0; j < BLOCK; j++) {
        float entry = columns[j][i], pivot = columns[j][j];
        for (uint k = 0; k < j; k++) {
            entry -= columns[k][i] * columns[k][j];
            pivot -= columns[k][j] * columns[k][j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        columns[j][i] = entry / sqrt(pivot);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (uint row = i; row < BLOCK; row++)
        block[row * n + i] = columns[i][row];
}
