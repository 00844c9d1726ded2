// Doubles the saturation of a picture with three bytes a pixel.
kernel void saturation(global const uchar *in, global uchar *out) {
    size_t at = 3 * get_global_id(0);
    int red = in[at], green = in[at + 1], blue = in[at + 2];
    int grey = (red + 2 * green + blue) / 4;
    out[at] = convert_uchar_sat(2 * red - grey);
    out[at + 1] = convert_uchar_sat(2 * green - grey);
    out[at + 2] = convert_uchar_sat(2 * blue - grey);
}
