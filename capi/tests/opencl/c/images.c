// Images: creation, every transfer on every kind against a model in host memory, maps, fills and kernels.
#include "check.h"
#include <stdint.h>

// A shape in pixels along the axes that origins and regions use, in which a 1D array's layers are its rows.
struct shape {
    cl_image_desc description;
    size_t size[3];
};

#define SHAPE(type, ...) {.image_type = CL_MEM_OBJECT_IMAGE##type, .image_width = 7, __VA_ARGS__}
static const struct shape shapes[] = {
    {SHAPE(1D), {7, 1, 1}},
    {SHAPE(1D_ARRAY, .image_array_size = 4), {7, 4, 1}},
    {SHAPE(2D, .image_height = 5), {7, 5, 1}},
    {SHAPE(2D_ARRAY, .image_height = 5, .image_array_size = 3), {7, 5, 3}},
    {SHAPE(3D, .image_height = 5, .image_depth = 3), {7, 5, 3}},
};
static const size_t zero[3];

// Pixels in host memory: the first of them, and the bytes to the next pixel, row and slice.
struct view {
    char *first;
    size_t pitch[3];
};

static struct view at(struct view view, const size_t origin[3]) {
    for (int axis = 0; axis < 3; axis++) view.first += origin[axis] * view.pitch[axis];
    return view;
}

static struct view padded(char *bytes, size_t pixel, const size_t size[3], size_t padding) {
    size_t row = pixel * (size[0] + padding);
    return (struct view){bytes, {pixel, row, row * (size[1] + padding)}};
}

static void copy(struct view to, struct view from, const size_t region[3]) {
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            memcpy(at(to, SIZES(0, y, z)).first, at(from, SIZES(0, y, z)).first, region[0] * to.pitch[0]);
}

static bool is(const struct shape *shape, cl_mem_object_type type) { return shape->description.image_type == type; }

// The row and slice pitches as OpenCL takes them: a 1D array's layers are a slice pitch apart.
#define PITCHES(shape, view)                                                                                          \
    (view).pitch[1], (is(shape, CL_MEM_OBJECT_IMAGE1D_ARRAY) ? (view).pitch[1] : (shape)->size[2] > 1 ? (view).pitch[2] : 0)

static void transfers(const struct shape *shape, cl_image_format format, size_t pixel, cl_mem_flags flags) {
    static char initial[1 << 13], stored[1 << 13], host[1 << 13], expected[1 << 13];
    scramble(initial, sizeof initial);
    struct view source = padded(initial, pixel, shape->size, 1), model = padded(stored, pixel, shape->size, 0);
    copy(model, source, shape->size);
    cl_image_desc description = shape->description;
    const size_t *pitches = SIZES(PITCHES(shape, source));
    description.image_row_pitch = pitches[0], description.image_slice_pitch = pitches[1];
    cl_mem image = MAKE(clCreateImage, context, flags, &format, &description, initial);
    cl_mem twin = MAKE(clCreateImage, context, 0, &format, &shape->description, NULL);
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, sizeof host, NULL);

    for (int round = 0; round < rounds(12); round++) {
        size_t region[3], from[3], to[3], offset = pixel * below(5), row = 0, slice = 0;
        for (int axis = 0; axis < 3; axis++) {
            region[axis] = 1 + below(shape->size[axis]);
            from[axis] = below(shape->size[axis] - region[axis] + 1);
            to[axis] = below(shape->size[axis] - region[axis] + 1);
        }
        scramble(host, sizeof host);
        memcpy(expected, host, sizeof host);
        struct view outside = padded(host, pixel, region, below(3)), wanted = outside;
        wanted.first = expected;
        switch (round % 6) {
        case 0:
            OK(clEnqueueWriteImage(queue, image, CL_FALSE, to, region, PITCHES(shape, outside), host, UNORDERED));
            copy(at(model, to), outside, region);
            break;
        case 1:
            OK(clEnqueueReadImage(queue, image, CL_TRUE, from, region, PITCHES(shape, outside), host, UNORDERED));
            copy(wanted, at(model, from), region);
            CHECK(!memcmp(host, expected, sizeof host));
            break;
        case 2:
            OK(clEnqueueCopyImage(queue, image, twin, from, to, region, UNORDERED));
            OK(clEnqueueCopyImage(queue, twin, image, to, to, region, UNORDERED));
            copy(wanted, at(model, from), region);
            copy(at(model, to), wanted, region);
            break;
        case 3:
            OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof host, host, UNORDERED));
            OK(clEnqueueCopyImageToBuffer(queue, image, buffer, from, region, offset, UNORDERED));
            copy(padded(expected + offset, pixel, region, 0), at(model, from), region);
            CHECK(holds(buffer, expected, sizeof expected));
            break;
        case 4:
            OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof host, host, UNORDERED));
            OK(clEnqueueCopyBufferToImage(queue, buffer, image, offset, to, region, UNORDERED));
            copy(at(model, to), padded(host + offset, pixel, region, 0), region);
            break;
        default: {
            cl_map_flags both = CL_MAP_READ | CL_MAP_WRITE;
            char *first = MAKE(clEnqueueMapImage, queue, image, CL_TRUE, both, to, region, &row, &slice, UNORDERED);
            struct view mapped = {first, {pixel, is(shape, CL_MEM_OBJECT_IMAGE1D_ARRAY) ? slice : row, slice}};
            EQUAL(first == at(source, to).first, flags == CL_MEM_USE_HOST_PTR);
            copy(outside, mapped, region);
            copy(wanted, at(model, to), region);
            CHECK(!memcmp(host, expected, sizeof host));
            scramble(host, sizeof host);
            copy(mapped, outside, region);
            copy(at(model, to), outside, region);
            OK(clEnqueueUnmapMemObject(queue, image, first, UNORDERED));
        }
        }
        OK(clEnqueueReadImage(queue, image, CL_TRUE, zero, shape->size, 0, 0, expected, UNORDERED));
        CHECK(!memcmp(expected, stored, model.pitch[2] * shape->size[2]));
    }

    for (int axis = 0; axis < 3; axis++) {
        size_t origin[3] = {0}, region[] = {1, 1, 1};
        origin[axis] = shape->size[axis];
        EQUAL(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, UNORDERED), CL_INVALID_VALUE);
        origin[axis] = SIZE_MAX;
        EQUAL(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, UNORDERED), CL_INVALID_VALUE);
        region[axis] = 0;
        EQUAL(clEnqueueFillImage(queue, image, host, zero, region, UNORDERED), CL_INVALID_VALUE);
    }
    EQUAL(clEnqueueCopyImage(queue, image, image, zero, SIZES(1, 0, 0), SIZES(2, 1, 1), UNORDERED),
          CL_MEM_COPY_OVERLAP);
    EQUAL(clEnqueueReadBuffer(queue, image, CL_TRUE, 0, 1, host, UNORDERED), CL_INVALID_MEM_OBJECT);
    EQUAL(clEnqueueReadImage(queue, buffer, CL_TRUE, zero, shape->size, 0, 0, host, UNORDERED), CL_INVALID_MEM_OBJECT);
    OK(clReleaseMemObject(image));
    OK(clReleaseMemObject(twin));
    OK(clReleaseMemObject(buffer));
}

static void creation(void) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8}, formats[256];
    char host[256];
    size_t widest = INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
#define BAD(code, flags, format, host, ...)                                                                           \
    REFUSED(code, clCreateImage, context, flags, format, (&(cl_image_desc)SHAPE(__VA_ARGS__)), host)
    BAD(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, 0, NULL, NULL, 1D);
    BAD(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, 0, (&(cl_image_format){CL_RGBA, 1}), NULL, 1D);
    BAD(CL_IMAGE_FORMAT_NOT_SUPPORTED, 0, (&(cl_image_format){CL_RGB, CL_UNORM_SHORT_565}), NULL, 1D);
    BAD(CL_INVALID_IMAGE_DESCRIPTOR, 0, &format, NULL, 1D, .num_mip_levels = 2);
    BAD(CL_INVALID_IMAGE_DESCRIPTOR, 0, &format, NULL, 1D, .image_row_pitch = 32);
    BAD(CL_INVALID_IMAGE_DESCRIPTOR, 0, &format, NULL, 1D_BUFFER);
    BAD(CL_INVALID_IMAGE_DESCRIPTOR, CL_MEM_COPY_HOST_PTR, &format, host, 2D, .image_height = 2, .image_row_pitch = 24);
    BAD(CL_INVALID_IMAGE_DESCRIPTOR, CL_MEM_COPY_HOST_PTR, &format, host, 2D, .image_height = 2, .image_row_pitch = 29);
    BAD(CL_INVALID_IMAGE_SIZE, 0, &format, NULL, 2D, .image_height = 1 << 30);
    BAD(CL_INVALID_HOST_PTR, 0, &format, host, 1D);
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &format, NULL, NULL);
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage2D, context, 0, &format, widest + 1, 1, 0, NULL);
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage3D, context, 0, &format, 4, 0, 4, 0, 0, NULL);

    // Every format that is listed can be made, and comes back from a query.
    cl_uint count = 0;
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, COUNT(formats), formats, &count));
    CHECK(count >= 3 * 12 + 1);
    for (cl_uint i = 0; i < count; i++) {
        cl_mem image = MAKE(clCreateImage2D, context, 0, &formats[i], 3, 2, 0, NULL);
        cl_image_format answer = INFO(cl_image_format, clGetImageInfo, image, CL_IMAGE_FORMAT);
        CHECK(!memcmp(&answer, &formats[i], sizeof answer));
        OK(clReleaseMemObject(image));
    }
    EQUAL(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_BUFFER, 0, NULL, &count), CL_INVALID_VALUE);
}

// A fill converts its colour as `write_image` would.
static void fill(cl_image_format format, const void *colour, const void *expected, size_t pixel) {
    char read[3 * 16] = {0}, wanted[3 * 16] = {0};
    cl_mem image = MAKE(clCreateImage2D, context, CL_MEM_COPY_HOST_PTR, &format, 3, 1, 0, read);
    OK(clEnqueueFillImage(queue, image, colour, SIZES(1, 0, 0), SIZES(1, 1, 1), UNORDERED));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, zero, SIZES(3, 1, 1), 0, 0, read, UNORDERED));
    memcpy(wanted + pixel, expected, pixel);
    CHECK(!memcmp(read, wanted, sizeof read));
    OK(clReleaseMemObject(image));
}

static void image_of_a_buffer(void) {
    cl_mem buffer = buffer_of("abcdefgh", 8);
    cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
    cl_mem image = MAKE(clCreateImage, context, 0, &format, (&(cl_image_desc)SHAPE(1D_BUFFER, .buffer = buffer)), NULL);
    CHECK(INFO(cl_mem, clGetImageInfo, image, CL_IMAGE_BUFFER) == buffer);
    OK(clEnqueueWriteImage(queue, image, CL_TRUE, SIZES(5, 0, 0), SIZES(2, 1, 1), 0, 0, "XY", UNORDERED));
    CHECK(holds(buffer, "abcdeXYh", 8));
    format.image_channel_order = CL_RG;
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage, context, 0, &format,
            (&(cl_image_desc)SHAPE(1D_BUFFER, .buffer = buffer)), NULL);
    cl_mem other = MAKE(clCreateImage, context, 0, &format, &shapes[0].description, NULL);
    EQUAL(clEnqueueCopyImage(queue, image, other, zero, zero, SIZES(1, 1, 1), UNORDERED), CL_IMAGE_FORMAT_MISMATCH);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseMemObject(image));
    OK(clReleaseMemObject(other));
}

static void in_a_kernel(void) {
    cl_kernel kernel = kernel_of("kernel void between(read_only image2d_t in, sampler_t s, write_only image2d_t out) {\n"
                                 "    int x = get_global_id(0);\n"
                                 "    write_imagef(out, (int2)(x, 0), read_imagef(in, s, (float2)(x + 1, 0.5f)));\n"
                                 "}",
                                 NULL);
    cl_image_format format = {CL_R, CL_FLOAT};
    float pixels[] = {2, 4, 8};
    cl_mem in = MAKE(clCreateImage2D, context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, 3, 1, 0, pixels);
    cl_mem out = MAKE(clCreateImage2D, context, CL_MEM_WRITE_ONLY, &format, 3, 1, 0, NULL);
    cl_sampler sampler = MAKE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR);
    EQUAL(clSetKernelArg(kernel, 0, sizeof out, &out), CL_INVALID_ARG_VALUE);
    EQUAL(clSetKernelArg(kernel, 2, sizeof in, &in), CL_INVALID_ARG_VALUE);
    EQUAL(clSetKernelArg(kernel, 1, sizeof in, &in), CL_INVALID_SAMPLER);
    OK(clSetKernelArg(kernel, 0, sizeof in, &in));
    OK(clSetKernelArg(kernel, 1, sizeof sampler, &sampler));
    OK(clSetKernelArg(kernel, 2, sizeof out, &out));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(3), NULL, UNORDERED));
    OK(clEnqueueReadImage(queue, out, CL_TRUE, zero, SIZES(3, 1, 1), 0, 0, pixels, UNORDERED));
    CHECK(pixels[0] == 3 && pixels[1] == 6 && pixels[2] == 4);
    OK(clReleaseSampler(sampler));
    OK(clReleaseMemObject(in));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

int main(void) {
    start();
    creation();
    for (size_t i = 0; i < COUNT(shapes); i++) {
        transfers(&shapes[i], (cl_image_format){CL_R, CL_UNSIGNED_INT8}, 1, CL_MEM_COPY_HOST_PTR);
        transfers(&shapes[i], (cl_image_format){CL_RGBA, CL_SIGNED_INT16}, 8, CL_MEM_USE_HOST_PTR);
    }
    fill((cl_image_format){CL_BGRA, CL_UNORM_INT8}, (float[]){1, 0.2f, -3, 7}, (uint8_t[]){0, 51, 255, 255}, 4);
    fill((cl_image_format){CL_RGBA, CL_SIGNED_INT8}, (int[]){-1, 300, -300, 5}, (int8_t[]){-1, 127, -128, 5}, 4);
    fill((cl_image_format){CL_R, CL_UNSIGNED_INT16}, (unsigned[]){1u << 31, 0, 0, 0}, (uint16_t[]){65535}, 2);
    fill((cl_image_format){CL_R, CL_HALF_FLOAT}, (float[]){-1.5f, 0, 0, 0}, (uint16_t[]){0xBE00}, 2);
    image_of_a_buffer();
    in_a_kernel();
    return finish();
}
