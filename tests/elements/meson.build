# A program's files share one start of CUDA; the programs run side by side.
programs = {
  'ops': ['ops.c'],
  'pixels': ['values.c', 'accuracy.c', 'strides.c', 'alpha.c'],
  'pairs': ['formats.c', 'pairs.c'],
  'conversion': ['colours.c', 'chroma.c', 'mosaics.c', 'hdr.c'],
  'converted-ops': ['converted-ops.c'],
  'view': ['view.c', 'hidden.c'],
  'optics': ['optics.c'],
  'tones': ['tones.c'],
  'zimg': ['zimg.c'],
  'random': ['random.c'],
  'large': ['large.c'],
  'caps': ['negotiation.c', 'orientation.c', 'interlaced.c', 'errors.c'],
  'formats': ['format-choice.c', 'bayer.c'],
  'metadata': ['metas.c', 'overlays.c', 'analytics.c', 'upstream.c', 'stats.c'],
  'redaction': ['redaction.c'],
  'streaming': ['flow.c', 'pools.c', 'properties.c'],
  'tensor': ['tensor-values.c', 'tensor-stream.c'],
  'mandelbrot': ['mandelbrot.c'],
  'no-device': ['no-device.c'],
  'ptx': ['ptx.c'],
  'stand-in': ['stand-in.c', '../../gst/common/stand-in.c'],
}
program_deps = [test_support_dep, gst_controller_dep, gst_analytics_dep]
if gst_cuda_dep.found()
  programs += {'cuda-memory': ['cuda-memory.c'], 'nvcodec': ['nvcodec.c']}
  program_deps += gst_cuda_dep
endif

program_args = [
  '-DDATA_PATH="@0@"'.format(meson.current_source_dir() / 'data'),
  '-DWITH_CUDA_MEMORY=@0@'.format(gst_cuda_dep.found().to_int()),
  '-DWITH_ANALYTICS=@0@'.format(gst_analytics_dep.found().to_int()),
]
foreach name, sources : programs
  program = executable('elements-' + name, sources,
    c_args: program_args, dependencies: program_deps)
  # The programs time each test out themselves.
  test(name, program, env: test_env, depends: plugin, suite: 'elements', timeout: 0,
    protocol: 'tap')
endforeach

neighbours = executable('elements-neighbours', 'neighbours.c',
  dependencies: [test_support_dep, dependency('gstreamer-allocators-1.0', include_type: 'system')])
xvfb_run = find_program('xvfb-run', required: false)
# GStreamer leaks a tracer's factory, which LeakSanitizer would report.
tracers = get_option('b_sanitize') == 'none' ? ['GST_TRACERS=leaks'] : []
# A server that resets after each client refuses the next for a moment.
display = xvfb_run.found() ? [xvfb_run.full_path(), '-a', '-s', '-noreset'] : ['DISPLAY=']
test('neighbours', find_program('env'), args: tracers + display + [neighbours],
  env: test_env, depends: plugin, suite: 'elements', timeout: 0, protocol: 'tap')
