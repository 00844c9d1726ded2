// Buffers: flags, host pointers, sub-buffers, maps, and transfers against a model in host memory.
#include "check.h"
#include <stdint.h>

enum { SIZE = 1021 };

static void creation(void) {
    char host[8] = "";
    cl_ulong most = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, most + 1, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, 1 << 20, 8, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 8, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 8, host);
    REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 8, host);
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 8, NULL);
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, 8, host);

    // The copy is taken before the call returns.
    strcpy(host, "before");
    cl_mem copy = MAKE(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, 7, host);
    strcpy(host, "after");
    CHECK(holds(copy, "before", 7));
    CHECK(INFO(void *, clGetMemObjectInfo, copy, CL_MEM_HOST_PTR) == NULL);
    OK(clReleaseMemObject(copy));
}

static void host_access(void) {
    cl_mem_flags limits[] = {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS};
    for (size_t i = 0; i < COUNT(limits); i++) {
        cl_int reading = limits[i] == CL_MEM_HOST_READ_ONLY ? CL_SUCCESS : CL_INVALID_OPERATION;
        cl_int writing = limits[i] == CL_MEM_HOST_WRITE_ONLY ? CL_SUCCESS : CL_INVALID_OPERATION;
        char host[4] = "";
        cl_mem buffer = MAKE(clCreateBuffer, context, limits[i], 4, NULL);
        EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, UNORDERED), reading);
        EQUAL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, host, UNORDERED), writing);
        REFUSED(CL_INVALID_OPERATION, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 4,
                UNORDERED);
        OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 4, UNORDERED));
        OK(clReleaseMemObject(buffer));
    }
}

static cl_mem part_of(cl_mem buffer, cl_mem_flags flags, size_t origin, size_t size, cl_int *status) {
    return clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, status);
}

static void sub_buffers(void) {
    size_t step = INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, size = 4 * step;
    char *host = calloc(size, 1), *model = calloc(size, 1);
    cl_mem whole = MAKE(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, size, host);
    REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, part_of, whole, 0, 4, 4);
    REFUSED(CL_INVALID_BUFFER_SIZE, part_of, whole, 0, step, 0);
    REFUSED(CL_INVALID_VALUE, part_of, whole, 0, step, size);
    REFUSED(CL_INVALID_VALUE, part_of, whole, 0, step, SIZE_MAX);
    REFUSED(CL_INVALID_VALUE, part_of, whole, CL_MEM_READ_WRITE, step, 4);
    REFUSED(CL_INVALID_VALUE, part_of, whole, CL_MEM_ALLOC_HOST_PTR, step, 4);

    cl_mem first = MAKE(part_of, whole, 0, step, 2 * step), second = MAKE(part_of, whole, 0, 2 * step, step + 3);
    REFUSED(CL_INVALID_MEM_OBJECT, part_of, first, 0, 0, 4);
    EQUAL(INFO(cl_mem_flags, clGetMemObjectInfo, first, CL_MEM_FLAGS), CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR);
    EQUAL(INFO(size_t, clGetMemObjectInfo, first, CL_MEM_OFFSET), step);
    CHECK(INFO(void *, clGetMemObjectInfo, first, CL_MEM_HOST_PTR) == host + step);
    CHECK(INFO(cl_mem, clGetMemObjectInfo, first, CL_MEM_ASSOCIATED_MEMOBJECT) == whole);

    EQUAL(clEnqueueCopyBuffer(queue, first, second, step, 1, 4, UNORDERED), CL_MEM_COPY_OVERLAP);
    OK(clEnqueueWriteBuffer(queue, first, CL_FALSE, 1, 3, "abc", UNORDERED));
    OK(clEnqueueCopyBuffer(queue, first, second, 1, step, 3, UNORDERED));
    memcpy(model + step + 1, "abc", 3);
    memcpy(model + 3 * step, "abc", 3);
    CHECK(holds(whole, model, size));

    // A sub-buffer outlives the application's reference to its buffer.
    OK(clReleaseMemObject(whole));
    CHECK(holds(second, model + 2 * step, step + 3));
    OK(clReleaseMemObject(first));
    OK(clReleaseMemObject(second));
    free(model);
    free(host);
}

static void maps(cl_mem_flags flags) {
    char host[] = "0123456789";
    cl_mem buffer = MAKE(clCreateBuffer, context, flags, 10, host);
    OK(clEnqueueFillBuffer(queue, buffer, "-", 1, 4, 1, UNORDERED));
    char *left = MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 3, 3, UNORDERED);
    char *right = MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 7, 2, UNORDERED);
    EQUAL(left == host + 3, flags == CL_MEM_USE_HOST_PTR);
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 2);
    CHECK(!memcmp(left, "3-5", 3));
    left[0] = 'a';
    memcpy(right, "bc", 2);
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, left + 1, UNORDERED), CL_INVALID_VALUE);
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, left, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    OK(clEnqueueUnmapMemObject(queue, buffer, left, UNORDERED));
    OK(clEnqueueUnmapMemObject(queue, buffer, right, UNORDERED));
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, left, UNORDERED), CL_INVALID_VALUE);
    CHECK(holds(buffer, "012a-56bc9", 10));
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 0);

    // A map that does not block gives its pointer at once, and fills it when its turn comes.
    cl_event gate = MAKE(clCreateUserEvent, context), mapped = NULL;
    OK(clEnqueueFillBuffer(queue, buffer, "!", 1, 0, 1, 1, &gate, NULL));
    char *later = MAKE(clEnqueueMapBuffer, queue, buffer, CL_FALSE, CL_MAP_READ, 0, 10, 0, NULL, &mapped);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &mapped));
    CHECK(!memcmp(later, "!12a-56bc9", 10));
    EQUAL((uintptr_t)later % 128 == 0 || later == host, true);
    OK(clEnqueueUnmapMemObject(queue, buffer, later, UNORDERED));

    REFUSED(CL_INVALID_VALUE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 8, 3, UNORDERED);
    REFUSED(CL_INVALID_VALUE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, 0, UNORDERED);
    REFUSED(CL_INVALID_VALUE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION,
            0, 4, UNORDERED);
    OK(clFinish(queue));
    OK(clReleaseEvent(gate));
    OK(clReleaseEvent(mapped));
    OK(clReleaseMemObject(buffer));
}

// A box within SIZE bytes.
struct box {
    size_t origin[3], row, slice;
};

static struct box random_box(const size_t region[3]) {
    struct box box = {.origin = {below(4), below(3), below(2)}, .row = region[0] + 4 + below(5)};
    box.slice = box.row * (region[1] + 2 + below(2));
    return box;
}

static void copy_box(char *to, struct box to_box, const char *from, struct box from_box, const size_t region[3]) {
#define ROW(box) ((box.origin[2] + z) * box.slice + (box.origin[1] + y) * box.row + box.origin[0])
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++) memcpy(to + ROW(to_box), from + ROW(from_box), region[0]);
}

static void random_transfers(void) {
    static char models[2][SIZE], host[SIZE], expected[SIZE];
    scramble(models, sizeof models);
    cl_mem buffers[] = {buffer_of(models[0], SIZE), buffer_of(models[1], SIZE)};
    for (int round = 0; round < rounds(300); round++) {
        size_t which = below(2), size = 1 + below(SIZE / 2), at = below(SIZE - size + 1), to = below(SIZE - size + 1);
        size_t region[] = {1 + below(17), 1 + below(5), 1 + below(3)}, unit = (size_t)1 << below(8);
        struct box a = random_box(region), b = random_box(region);
        cl_mem buffer = buffers[which], other = buffers[!which];
        char *model = models[which];
        scramble(host, SIZE);
        memcpy(expected, host, SIZE);
        switch (below(7)) {
        case 0:
            OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, at, size, host, UNORDERED));
            memcpy(model + at, host, size);
            break;
        case 1:
            OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, at, size, host + to, UNORDERED));
            memcpy(expected + to, model + at, size);
            break;
        case 2: {
            bool overlap = at < to + size && to < at + size;
            EQUAL(clEnqueueCopyBuffer(queue, buffer, buffer, at, to, size, UNORDERED),
                  overlap ? CL_MEM_COPY_OVERLAP : CL_SUCCESS);
            if (!overlap) memcpy(model + to, model + at, size);
            break;
        }
        case 3:
            at -= at % unit, size -= size % unit;
            OK(clEnqueueFillBuffer(queue, buffer, host, unit, at, size, UNORDERED));
            for (size_t i = 0; i < size; i++) model[at + i] = host[i % unit];
            break;
        case 4:
            OK(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, a.origin, b.origin, region, a.row, a.slice, b.row,
                                        b.slice, host, UNORDERED));
            copy_box(model, a, host, b, region);
            break;
        case 5:
            OK(clEnqueueReadBufferRect(queue, buffer, CL_FALSE, a.origin, b.origin, region, a.row, a.slice, b.row,
                                       b.slice, host, UNORDERED));
            copy_box(expected, b, model, a, region);
            break;
        default:
            OK(clEnqueueCopyBufferRect(queue, other, buffer, a.origin, b.origin, region, a.row, a.slice, b.row, b.slice,
                                       UNORDERED));
            copy_box(model, b, models[!which], a, region);
        }
        CHECK(holds(buffer, model, SIZE));
        CHECK(!memcmp(host, expected, SIZE));
    }
    OK(clEnqueueMigrateMemObjects(queue, 2, buffers, CL_MIGRATE_MEM_OBJECT_HOST, UNORDERED));
    OK(clEnqueueMigrateMemObjects(queue, 2, buffers, 0, UNORDERED));
    for (int i = 0; i < 2; i++) {
        CHECK(holds(buffers[i], models[i], SIZE));
        OK(clReleaseMemObject(buffers[i]));
    }
}

static void bad_transfers_change_nothing(void) {
    char host[] = "................";
    cl_mem buffer = buffer_of("0123456789abcdef", 16);
    cl_event none = NULL;
#define BAD(function, ...) EQUAL(function(queue, __VA_ARGS__, 0, NULL, &none), CL_INVALID_VALUE)
    BAD(clEnqueueReadBuffer, buffer, CL_TRUE, 9, 8, host);
    BAD(clEnqueueReadBuffer, buffer, CL_TRUE, SIZE_MAX, 2, host);
    BAD(clEnqueueReadBuffer, buffer, CL_TRUE, 0, 8, NULL);
    BAD(clEnqueueWriteBuffer, buffer, CL_TRUE, 1, SIZE_MAX, host);
    BAD(clEnqueueCopyBuffer, buffer, buffer, 0, 12, 5);
    BAD(clEnqueueFillBuffer, buffer, host, 3, 0, 6);
    BAD(clEnqueueFillBuffer, buffer, host, 4, 2, 4);
    BAD(clEnqueueFillBuffer, buffer, host, 4, 0, 6);
    BAD(clEnqueueFillBuffer, buffer, host, 4, 8, 12);
    BAD(clEnqueueFillBuffer, buffer, NULL, 4, 0, 4);
    BAD(clEnqueueMigrateMemObjects, 1, &buffer, 1 << 10);
    const size_t *zero = SIZES(0, 0, 0);
    BAD(clEnqueueWriteBufferRect, buffer, CL_TRUE, zero, zero, SIZES(4, 0, 1), 0, 0, 0, 0, host);
    BAD(clEnqueueWriteBufferRect, buffer, CL_TRUE, zero, zero, SIZES(4, 2, 1), 3, 0, 0, 0, host);
    BAD(clEnqueueWriteBufferRect, buffer, CL_TRUE, zero, zero, SIZES(2, 2, 2), 4, 4, 0, 0, host);
    BAD(clEnqueueWriteBufferRect, buffer, CL_TRUE, SIZES(0, 3, 0), zero, SIZES(4, 2, 1), 0, 0, 0, 0, host);
    BAD(clEnqueueReadBufferRect, buffer, CL_TRUE, SIZES(0, 1ULL << 62, 0), zero, SIZES(4, 2, 1), 0, 0, 0, 0, host);
    BAD(clEnqueueReadBufferRect, buffer, CL_TRUE, zero, SIZES(0, 1ULL << 62, 0), SIZES(4, 2, 1), 0, 0, 0, 0, host);
    EQUAL(clEnqueueCopyBufferRect(queue, buffer, buffer, zero, SIZES(1, 1, 0), SIZES(2, 2, 1), 4, 0, 4, 0, UNORDERED),
          CL_MEM_COPY_OVERLAP);
    CHECK(none == NULL && !strcmp(host, "................") && holds(buffer, "0123456789abcdef", 16));

    // Boxes whose rows interleave do not overlap.
    OK(clEnqueueCopyBufferRect(queue, buffer, buffer, zero, SIZES(2, 0, 0), SIZES(2, 4, 1), 4, 0, 4, 0, UNORDERED));
    CHECK(holds(buffer, "010145458989cdcd", 16));
    OK(clReleaseMemObject(buffer));
}

int main(void) {
    start();
    creation();
    host_access();
    sub_buffers();
    maps(CL_MEM_COPY_HOST_PTR);
    maps(CL_MEM_USE_HOST_PTR);
    random_transfers();
    bad_transfers_change_nothing();
    return finish();
}
