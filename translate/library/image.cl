// Reading and writing images: formats, addressing and filtering, as the specification's chapter on them gives.
//
// Every kind of image arrives as an image3d_t whose first `axes` coordinates are filtered; the layer of an array is z.
// A colour is four words: floats, or integers for the integer formats. The format and the sampler are constants of the
// launch, so the branches on them cost nothing.

#include "routine.h"

#define ADDRESSING (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT)

static int channel_bits(int type) {
    bool byte = type == CLK_UNORM_INT8 | type == CLK_SNORM_INT8 | type == CLK_SIGNED_INT8 | type == CLK_UNSIGNED_INT8;
    bool word = type == CLK_FLOAT | type == CLK_SIGNED_INT32 | type == CLK_UNSIGNED_INT32;
    return byte ? 8 : word ? 32 : 16;
}

static bool is_integer(int type) {
    return type >= CLK_SIGNED_INT8 & type <= CLK_UNSIGNED_INT32;
}

static bool is_signed(int type) {
    return type == CLK_SNORM_INT8 | type == CLK_SNORM_INT16 | (type >= CLK_SIGNED_INT8 & type <= CLK_SIGNED_INT32);
}

// The largest integer that a channel holds.
static uint channel_limit(int type) {
    return 0xffffffff >> (32 - channel_bits(type) + is_signed(type));
}

static int pixel_bytes(image3d_t image) {
    int order = get_image_channel_order(image);
    int channels = order == CLK_R | order == CLK_A ? 1 : order == CLK_RG ? 2 : 4;
    return channels * channel_bits(get_image_channel_data_type(image)) / 8;
}

static int3 extent(image3d_t image) {
    return get_image_dim(image).xyz;
}

static global uchar *address(image3d_t image, int3 at) {
    int offset = at.x * pixel_bytes(image) + at.y * __image_row_pitch(image) + at.z * __image_slice_pitch(image);
    return __image_pixels(image) + offset;
}

// The stored channels in memory order, each in the low bits of a word.
static uint4 load_channels(image3d_t image, int3 at) {
    global uchar *pixel = address(image, at);
    int bytes = pixel_bytes(image), bits = channel_bits(get_image_channel_data_type(image));
    if (bytes == 16) {
        return *(global uint4 *)pixel;
    }
    uint2 words = bytes == 8 ? *(global uint2 *)pixel
                : bytes == 4 ? (uint2)*(global uint *)pixel
                : bytes == 2 ? (uint2)*(global ushort *)pixel
                             : (uint2)*pixel;
    return bits == 32 ? words.xyxy : bits == 16 ? words.xxyy >> (uint4)(0, 16, 0, 16) : words.xxxx >> (uint4)(0, 8, 16, 24);
}

static void store_channels(image3d_t image, int3 at, uint4 channels) {
    global uchar *pixel = address(image, at);
    int bytes = pixel_bytes(image), bits = channel_bits(get_image_channel_data_type(image));
    uint2 words = bits == 32 ? channels.xy
                : bits == 16 ? as_uint2(convert_ushort4(channels))
                             : (uint2)as_uint(convert_uchar4(channels));
    if (bytes == 16) {
        *(global uint4 *)pixel = channels;
    } else if (bytes == 8) {
        *(global uint2 *)pixel = words;
    } else if (bytes == 4) {
        *(global uint *)pixel = words.x;
    } else if (bytes == 2) {
        *(global ushort *)pixel = words.x;
    } else {
        *pixel = words.x;
    }
}

static uint4 decode(int type, uint4 channels) {
    if (type == CLK_HALF_FLOAT) {
        return as_uint4(convert_float4(as_half4(convert_ushort4(channels))));
    }
    uint spare = 32 - channel_bits(type);
    int4 whole = is_signed(type) ? as_int4(channels << spare) >> (int)spare : as_int4(channels & 0xffffffff >> spare);
    if (is_integer(type) | type == CLK_FLOAT) {
        return as_uint4(whole);
    }
    float4 scaled = convert_float4(whole) * (1.0f / channel_limit(type));
    return as_uint4(is_signed(type) ? max(scaled, -1.0f) : scaled);
}

static uint4 encode(int type, uint4 colour) {
    uint limit = channel_limit(type);
    if (channel_bits(type) == 32) {
        return colour;
    }
    if (type == CLK_HALF_FLOAT) {
        return convert_uint4(as_ushort4(convert_half4(as_float4(colour))));
    }
    float lowest = is_signed(type) ? -1.0f - limit : 0.0f;
    if (is_integer(type)) {
        return is_signed(type) ? as_uint4(clamp(as_int4(colour), ~(int)limit, (int)limit)) : min(colour, limit);
    }
    float4 scaled = isnan(as_float4(colour)) ? (float4)0 : as_float4(colour) * (float)limit;
    return as_uint4(convert_int4_rte(min(max(scaled, lowest), (float)limit)));
}

// The pixel at `at`, or what lies outside the image there. The load itself never leaves the image.
static uint4 fetch(image3d_t image, uint sampler, int3 at) {
    int order = get_image_channel_order(image), type = get_image_channel_data_type(image);
    int3 inside = clamp(at, (int3)0, extent(image) - 1);
    uint4 stored = decode(type, load_channels(image, inside));
    uint4 c = (sampler & ADDRESSING) == CLK_ADDRESS_CLAMP && any(inside != at) ? (uint4)0 : stored;
    uint one = is_integer(type) ? 1 : as_uint(1.0f);
    return order == CLK_R    ? (uint4)(c.x, 0, 0, one)
         : order == CLK_A    ? (uint4)(0, 0, 0, c.x)
         : order == CLK_RG   ? (uint4)(c.xy, 0, one)
         : order == CLK_BGRA ? c.zyxw
                             : c;
}

uint4 ROUTINE(read_pixel)(image3d_t image, uint sampler, int axes, int3 at) {
    return fetch(image, sampler, (int3)(at.xy, axes == 3 ? at.z : clamp(at.z, 0, extent(image).z - 1)));
}

void ROUTINE(write_pixel)(image3d_t image, int3 at, uint4 colour) {
    int order = get_image_channel_order(image);
    if (all(as_uint3(at) < as_uint3(extent(image)))) {
        uint4 stored = order == CLK_A ? colour.wwww : order == CLK_BGRA ? colour.zyxw : colour;
        store_channels(image, at, encode(get_image_channel_data_type(image), stored));
    }
}

static float4 blend(float4 a, float4 b, float weight) {
    return a * (1 - weight) + b * weight;
}

static float4 blend_row(image3d_t image, uint sampler, int3 at, int next, float weight) {
    return blend(as_float4(fetch(image, sampler, at)), as_float4(fetch(image, sampler, (int3)(next, at.yz))), weight);
}

static float4 blend_slice(image3d_t image, uint sampler, int axes, int3 at, int2 next, float2 weights) {
    float4 row = blend_row(image, sampler, at, next.x, weights.x);
    return axes == 1 ? row : blend(row, blend_row(image, sampler, (int3)(at.x, next.y, at.z), next.x, weights.x), weights.y);
}

uint4 ROUTINE(sample_image)(image3d_t image, uint sampler, int axes, float3 place) {
    uint addressing = sampler & ADDRESSING;
    bool linear = (sampler & CLK_FILTER_LINEAR) && !is_integer(get_image_channel_data_type(image));
    int3 size = extent(image);
    float3 s = addressing == CLK_ADDRESS_REPEAT          ? place - floor(place)
             : addressing == CLK_ADDRESS_MIRRORED_REPEAT ? fabs(place - 2 * rint(0.5f * place))
                                                         : place;
    float3 u = sampler & CLK_NORMALIZED_COORDS_TRUE ? s * convert_float3(size) : s;
    u = linear ? u - 0.5f : u;
    // Far outside is the same as just outside, and fits an int.
    int3 at = convert_int3(min(max(floor(u), -2.0f), 0x1p30f)), next = at + 1;
    if (addressing == CLK_ADDRESS_REPEAT) {
        at = at < 0 ? size - 1 : at < size ? at : (int3)0;
        next = next < size ? next : (int3)0;
    }
    at.y = axes == 1 ? 0 : at.y;
    at.z = axes == 3 ? at.z : clamp(convert_int_sat_rte(place.z), 0, size.z - 1);
    if (!linear) {
        return fetch(image, sampler, at);
    }
    float3 weights = u - floor(u);
    float4 colour = blend_slice(image, sampler, axes, at, next.xy, weights.xy);
    if (axes == 3) {
        colour = blend(colour, blend_slice(image, sampler, axes, (int3)(at.xy, next.z), next.xy, weights.xy), weights.z);
    }
    return as_uint4(colour);
}
