// OpenCL's host API, for C and C++. Only what concerns kernels' arguments has its parameters.
#pragma once
#define __OPENCL_CL_H
#include "abi_lsp_constants.h"
#include "cl_platform.h"

typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;
typedef struct _cl_sampler *cl_sampler;
typedef cl_uint cl_bool, cl_platform_info, cl_device_info, cl_device_mem_cache_type,
    cl_device_local_mem_type, cl_context_info, cl_command_queue_info, cl_channel_order,
    cl_channel_type, cl_mem_object_type, cl_mem_info, cl_image_info, cl_buffer_create_type,
    cl_addressing_mode, cl_filter_mode, cl_sampler_info, cl_pipe_info, cl_program_info,
    cl_program_build_info, cl_program_binary_type, cl_kernel_info, cl_kernel_arg_info,
    cl_kernel_arg_address_qualifier, cl_kernel_arg_access_qualifier, cl_kernel_work_group_info,
    cl_kernel_sub_group_info, cl_event_info, cl_command_type, cl_profiling_info,
    cl_kernel_exec_info, cl_khronos_vendor_id, cl_version;
typedef cl_ulong cl_bitfield, cl_properties, cl_device_type, cl_device_fp_config,
    cl_device_exec_capabilities, cl_device_svm_capabilities, cl_command_queue_properties,
    cl_device_affinity_domain, cl_queue_properties, cl_mem_flags, cl_svm_mem_flags,
    cl_mem_migration_flags, cl_map_flags, cl_kernel_arg_type_qualifier, cl_sampler_properties,
    cl_device_atomic_capabilities, cl_device_device_enqueue_capabilities, cl_mem_properties;
typedef intptr_t cl_device_partition_property, cl_context_properties, cl_pipe_properties;
typedef cl_int cl_build_status;
typedef struct _cl_image_format { cl_uint image_channel_order, image_channel_data_type; } cl_image_format;
typedef struct _cl_buffer_region { size_t origin, size; } cl_buffer_region;
typedef struct _cl_image_desc {
  cl_uint image_type;
  size_t image_width, image_height, image_depth, image_array_size, image_row_pitch, image_slice_pitch;
  cl_uint num_mip_levels, num_samples;
  union { cl_mem buffer, mem_object; };
} cl_image_desc;

#if defined(__cplusplus) || __STDC_VERSION__ > 201710L
#define _CL_ANY ...
#else
#define _CL_ANY
#endif
#ifdef __cplusplus
extern "C" {
#endif
cl_program clCreateProgramWithSource(cl_context, cl_uint, const char **, const size_t *, cl_int *);
cl_int clBuildProgram(cl_program, cl_uint, const cl_device_id *, const char *,
                      void (*)(cl_program, void *), void *);
cl_kernel clCreateKernel(cl_program, const char *, cl_int *);
cl_int clSetKernelArg(cl_kernel, cl_uint, size_t, const void *);
cl_int clSetKernelArgSVMPointer(cl_kernel, cl_uint, const void *);
cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *,
                              const size_t *, cl_uint, const cl_event *, cl_event *);
cl_int clGetPlatformIDs(_CL_ANY), clGetPlatformInfo(_CL_ANY), clGetDeviceIDs(_CL_ANY),
    clGetDeviceInfo(_CL_ANY), clCreateSubDevices(_CL_ANY), clRetainDevice(_CL_ANY),
    clReleaseDevice(_CL_ANY), clSetDefaultDeviceCommandQueue(_CL_ANY),
    clGetDeviceAndHostTimer(_CL_ANY), clGetHostTimer(_CL_ANY), clRetainContext(_CL_ANY),
    clReleaseContext(_CL_ANY), clGetContextInfo(_CL_ANY), clSetContextDestructorCallback(_CL_ANY),
    clRetainCommandQueue(_CL_ANY), clReleaseCommandQueue(_CL_ANY), clGetCommandQueueInfo(_CL_ANY),
    clRetainMemObject(_CL_ANY), clReleaseMemObject(_CL_ANY), clGetSupportedImageFormats(_CL_ANY),
    clGetMemObjectInfo(_CL_ANY), clGetImageInfo(_CL_ANY), clGetPipeInfo(_CL_ANY),
    clSetMemObjectDestructorCallback(_CL_ANY), clRetainSampler(_CL_ANY), clReleaseSampler(_CL_ANY),
    clGetSamplerInfo(_CL_ANY), clRetainProgram(_CL_ANY), clReleaseProgram(_CL_ANY),
    clCompileProgram(_CL_ANY), clSetProgramReleaseCallback(_CL_ANY),
    clSetProgramSpecializationConstant(_CL_ANY), clUnloadPlatformCompiler(_CL_ANY),
    clGetProgramInfo(_CL_ANY), clGetProgramBuildInfo(_CL_ANY), clCreateKernelsInProgram(_CL_ANY),
    clRetainKernel(_CL_ANY), clReleaseKernel(_CL_ANY), clSetKernelExecInfo(_CL_ANY),
    clGetKernelInfo(_CL_ANY), clGetKernelArgInfo(_CL_ANY), clGetKernelWorkGroupInfo(_CL_ANY),
    clGetKernelSubGroupInfo(_CL_ANY), clWaitForEvents(_CL_ANY), clGetEventInfo(_CL_ANY),
    clRetainEvent(_CL_ANY), clReleaseEvent(_CL_ANY), clSetUserEventStatus(_CL_ANY),
    clSetEventCallback(_CL_ANY), clGetEventProfilingInfo(_CL_ANY), clFlush(_CL_ANY),
    clFinish(_CL_ANY), clEnqueueReadBuffer(_CL_ANY), clEnqueueReadBufferRect(_CL_ANY),
    clEnqueueWriteBuffer(_CL_ANY), clEnqueueWriteBufferRect(_CL_ANY), clEnqueueFillBuffer(_CL_ANY),
    clEnqueueCopyBuffer(_CL_ANY), clEnqueueCopyBufferRect(_CL_ANY), clEnqueueReadImage(_CL_ANY),
    clEnqueueWriteImage(_CL_ANY), clEnqueueFillImage(_CL_ANY), clEnqueueCopyImage(_CL_ANY),
    clEnqueueCopyImageToBuffer(_CL_ANY), clEnqueueCopyBufferToImage(_CL_ANY),
    clEnqueueUnmapMemObject(_CL_ANY), clEnqueueMigrateMemObjects(_CL_ANY),
    clEnqueueNativeKernel(_CL_ANY), clEnqueueMarkerWithWaitList(_CL_ANY),
    clEnqueueBarrierWithWaitList(_CL_ANY), clEnqueueSVMFree(_CL_ANY), clEnqueueSVMMemcpy(_CL_ANY),
    clEnqueueSVMMemFill(_CL_ANY), clEnqueueSVMMap(_CL_ANY), clEnqueueSVMUnmap(_CL_ANY),
    clEnqueueSVMMigrateMem(_CL_ANY), clGetKernelSuggestedLocalWorkSize(_CL_ANY),
    clEnqueueMarker(_CL_ANY), clEnqueueWaitForEvents(_CL_ANY), clEnqueueBarrier(_CL_ANY),
    clUnloadCompiler(_CL_ANY), clEnqueueTask(_CL_ANY);
cl_context clCreateContext(_CL_ANY), clCreateContextFromType(_CL_ANY);
cl_command_queue clCreateCommandQueueWithProperties(_CL_ANY), clCreateCommandQueue(_CL_ANY);
cl_mem clCreateBuffer(_CL_ANY), clCreateSubBuffer(_CL_ANY), clCreateImage(_CL_ANY),
    clCreatePipe(_CL_ANY), clCreateBufferWithProperties(_CL_ANY),
    clCreateImageWithProperties(_CL_ANY), clCreateImage2D(_CL_ANY), clCreateImage3D(_CL_ANY);
void *clSVMAlloc(_CL_ANY), *clEnqueueMapBuffer(_CL_ANY), *clEnqueueMapImage(_CL_ANY),
    *clGetExtensionFunctionAddressForPlatform(_CL_ANY), *clGetExtensionFunctionAddress(_CL_ANY);
void clSVMFree(_CL_ANY);
cl_sampler clCreateSamplerWithProperties(_CL_ANY), clCreateSampler(_CL_ANY);
cl_program clCreateProgramWithBinary(_CL_ANY), clCreateProgramWithBuiltInKernels(_CL_ANY),
    clCreateProgramWithIL(_CL_ANY), clLinkProgram(_CL_ANY);
cl_kernel clCloneKernel(_CL_ANY);
cl_event clCreateUserEvent(_CL_ANY);
#ifdef __cplusplus
}
#endif
