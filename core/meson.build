core_dep = declare_dependency(
  link_with: static_library('core',
    'format/format.c',
    'geometry/geometry.c',
    'plan/chain.c', 'plan/filter.c', 'plan/mandelbrot.c', 'plan/plan.c', 'plan/taps.c',
    'workers.c',
    include_directories: root_include,
    dependencies: [gst_video_dep, math_dep, threads_dep],
    gnu_symbol_visibility: 'hidden'),
  include_directories: root_include,
  dependencies: [gst_dep, gst_video_dep, math_dep, threads_dep])
