#include "inject/array_size.h"

/* Of one element, with all its channels. */
static uint64_t element_bits(const CUDA_ARRAY3D_DESCRIPTOR *array) {
    switch (array->Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
    case CU_AD_FORMAT_UNORM_INT8X1 ... CU_AD_FORMAT_UNORM_INT8X4:
    case CU_AD_FORMAT_SNORM_INT8X1 ... CU_AD_FORMAT_SNORM_INT8X4:
        return 8 * array->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
    case CU_AD_FORMAT_UNORM_INT16X1 ... CU_AD_FORMAT_UNORM_INT16X4:
    case CU_AD_FORMAT_SNORM_INT16X1 ... CU_AD_FORMAT_SNORM_INT16X4:
        return 16 * array->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 32 * array->NumChannels;
    case CU_AD_FORMAT_BC1_UNORM ... CU_AD_FORMAT_BC1_UNORM_SRGB:
    case CU_AD_FORMAT_BC4_UNORM ... CU_AD_FORMAT_BC4_SNORM:
        return 4;
    case CU_AD_FORMAT_BC2_UNORM ... CU_AD_FORMAT_BC3_UNORM_SRGB:
    case CU_AD_FORMAT_BC5_UNORM ... CU_AD_FORMAT_BC7_UNORM_SRGB:
        return 8;
    case CU_AD_FORMAT_NV12:
        return 12;
    default: /* The other packed and video formats take 16 to 64. */
        return 32;
    }
}

uint64_t array_size(const CUDA_ARRAY3D_DESCRIPTOR *array, unsigned levels) {
    if (array->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return 0;
    int depth_shrinks = !(array->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP));
    uint64_t elements = 0;
    for (unsigned level = 0; level < (levels ?: 1) && level < 64; level++) {
        uint64_t width = array->Width >> level, height = array->Height >> level;
        uint64_t depth = array->Depth >> (depth_shrinks ? level : 0);
        if (!width && !height && !(depth && depth_shrinks))
            break;
        elements += (width ?: 1) * (height ?: 1) * (depth ?: 1);
    }
    return elements * element_bits(array) / 8;
}
