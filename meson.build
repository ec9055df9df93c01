project('cudaimgfilter', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['buildtype=release', 'c_std=gnu11', 'warning_level=2'])

cc = meson.get_compiler('c')
root_include = include_directories('.')

# Fused multiply-adds would make the CPU's Mandelbrot set differ from the GPU's.
add_project_arguments('-ffp-contract=off', '-Wno-unused-parameter', '-DGST_USE_UNSTABLE_API',
  language: 'c')

gst_version = '>= 1.22'
gst_dep = dependency('gstreamer-1.0', version: gst_version, include_type: 'system')
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version, include_type: 'system')
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version, include_type: 'system')
gst_analytics_dep = dependency('gstreamer-analytics-1.0', required: get_option('analytics'),
  include_type: 'system')
math_dep = cc.find_library('m')
threads_dep = dependency('threads')

subdir('core')
subdir('cpu')
subdir('cuda')
subdir('gst')
subdir('tools')
subdir('python')
subdir('pipelines')
subdir('tests')

summary({
  'CUDA back end': cudart_dep.found(),
  'CUDA memory on pads': gst_cuda_dep.found(),
  'Analytics detections': gst_analytics_dep.found(),
  'The cudaimg command': has_tool,
  'The Python package': has_python,
}, bool_yn: true)
