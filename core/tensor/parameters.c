#include "core/tensor/parameters.h"

static const GEnumValue TYPES[] = {
    {CIF_TYPE_FLOAT32, "32-bit floats", "float32"},
    {CIF_TYPE_FLOAT16, "16-bit floats", "float16"},
    {CIF_TYPE_UINT8, "Bytes, from 0 to 255", "uint8"},
    {0},
};

static const GEnumValue LAYOUTS[] = {
    {CIF_LAYOUT_NCHW, "A plane for each channel", "nchw"},
    {CIF_LAYOUT_NHWC, "A pixel's channels together", "nhwc"},
    {0},
};

static const GEnumValue COLORS[] = {
    {CIF_COLOR_RGB, "Red, green, blue", "rgb"},
    {CIF_COLOR_BGR, "Blue, green, red", "bgr"},
    {CIF_COLOR_GRAY, "One channel", "gray"},
    {0},
};

static const GEnumValue SOURCES[] = {
    {CIF_SOURCE_FRAME, "One item, of the whole picture", "frame"},
    {CIF_SOURCE_REGIONS, "An item for each box", "regions"},
    {0},
};

const CifParameter CIF_TENSOR_PARAMETERS[] = {
    {"width", "Width", "The tensor's width; 0 takes downstream's, else the picture's", &CIF_INT,
     CIF_SETTING(tensor.width), .max = G_MAXINT},
    {"height", "Height", "The tensor's height; 0 takes downstream's, else the picture's", &CIF_INT,
     CIF_SETTING(tensor.height), .max = G_MAXINT},
    {"type", "Type", "The type of the tensor's numbers", &CIF_ENUM, CIF_SETTING(tensor.type),
     .type_name = "GstCudaImgTensorType", .values = TYPES},
    {"layout", "Layout", "The order of the tensor's dimensions", &CIF_ENUM,
     CIF_SETTING(tensor.layout), .type_name = "GstCudaImgTensorLayout", .values = LAYOUTS},
    {"color", "Colour", "The tensor's channels", &CIF_ENUM, CIF_SETTING(tensor.color),
     .type_name = "GstCudaImgTensorColor", .values = COLORS},
    {"mean", "Mean",
     "Subtracted from values of 0 to 1: \"<a,b,c>\" in the order of color, or one number for all",
     &CIF_NUMBERS, CIF_SETTING(tensor.mean)},
    {"std", "Standard deviation",
     "Divides the values after that: \"<a,b,c>\" in the order of color, or one number for all",
     &CIF_NUMBERS, CIF_SETTING(tensor.std)},
    {"source", "Source", "What the tensor's items show", &CIF_ENUM, CIF_SETTING(tensor.source),
     .type_name = "GstCudaImgTensorSource", .values = SOURCES},
    {0},
};

const CifBorrowed CIF_TENSOR_BORROWED[] = {
    {.name = "regions",
     .blurb = "source=regions: boxes in input pixels, \"<<x,y,w,h>,<x,y,w,h>>\", besides those of "
              "region-of-interest and detection metas"},
    {.name = "region-type",
     .blurb = "source=regions: take only the metas with these labels, separated by commas; unset "
              "takes all"},
    {"video-direction",
     "An exact turn or flip, as in videoflip; auto follows the image-orientation tag",
     GST_VIDEO_ORIENTATION_AUTO},
    {.name = "add-borders",
     .blurb = "Letterbox, instead of stretching, when the tensor's shape differs"},
    {.name = "crop-to-fit",
     .blurb = "Cut the overhang, instead of adding borders or stretching, when the tensor's shape "
              "differs"},
    {.name = "zoom", .blurb = "Divides both sides of the view"},
    {.name = "interpolation", .blurb = "The filter; all but nearest antialias when shrinking"},
    {.name = "fill-color", .blurb = "The colour of borders, as 0xAARRGGBB"},
    {.name = "black-level", .blurb = "Grey or Bayer input: the value of black"},
    {.name = "white-level",
     .blurb = "Grey or Bayer input: the value of white, such as 4095 for a 12-bit sensor; 0 is the "
              "format's maximum"},
    {0},
};
