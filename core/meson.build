core_dep = declare_dependency(
  link_with: static_library('core',
    'format/colour.c', 'format/format.c',
    'geometry/geometry.c',
    'plan/chain.c', 'plan/convert.c', 'plan/curves.c', 'plan/draft.c', 'plan/filter.c',
    'plan/footprint.c', 'plan/mandelbrot.c', 'plan/mixes.c', 'plan/ops.c', 'plan/plan.c',
    'plan/redact.c', 'plan/scratch.c', 'plan/shortcut.c', 'plan/steps.c', 'plan/taps.c',
    'plan/text.c',
    'workers.c',
    include_directories: root_include,
    dependencies: [gst_video_dep, math_dep, threads_dep],
    gnu_symbol_visibility: 'hidden'),
  include_directories: root_include,
  dependencies: [gst_dep, gst_video_dep, math_dep, threads_dep])
