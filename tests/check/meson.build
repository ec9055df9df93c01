subdir('support')

analytics_sources = gst_analytics_dep.found() ? ['analytics.c'] : []

# A program's files share one start of CUDA; the programs run side by side.
programs = {
  'ops': ['ops.c'],
  'pixels': ['values.c', 'accuracy.c', 'strides.c'],
  'random': ['random.c'],
  'large': ['large.c'],
  'caps': ['negotiation.c', 'orientation.c', 'interlaced.c', 'errors.c'],
  'metadata': ['metas.c', 'upstream.c', 'stats.c'] + analytics_sources,
  'streaming': ['flow.c', 'pools.c', 'properties.c'],
  'mandelbrot': ['mandelbrot.c'],
  'no-device': ['no-device.c'],
  'ptx': ['ptx.c'],
}
check_deps = [test_support_dep, gst_controller_dep, gst_analytics_dep]
if gst_cuda_dep.found()
  programs += {'cuda-memory': ['cuda-memory.c'], 'nvcodec': ['nvcodec.c']}
  check_deps += gst_cuda_dep
endif

clip = meson.current_source_dir() / 'data' / 'clip.h264'
foreach name, sources : programs
  program = executable('check-' + name, sources,
    c_args: '-DCLIP_PATH="@0@"'.format(clip), dependencies: check_deps)
  # The programs time each test out themselves.
  test(name, program, env: test_env, depends: plugin, suite: 'check', timeout: 0)
endforeach
