constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// The brightness of a picture that is turned about its centre.
kernel void turn(read_only image2d_t picture, global float *out, float cosine, float sine) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = convert_float2(get_image_dim(picture)) / 2.0f, arm = convert_float2(at) - centre;
    float2 from = centre + (float2)(arm.x * cosine - arm.y * sine, arm.x * sine + arm.y * cosine);
    out[at.y * get_image_width(picture) + at.x] = dot(read_imagef(picture, smooth, from), (float4)(0.25f));
}
