plugin_args = ['-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version())]
if gst_analytics_dep.found()
  plugin_args += '-DHAVE_ANALYTICS'
endif

# Tests that link the elements into a program of their own use this too.
elements_deps = [core_dep, cpu_dep, cuda_dep, gst_base_dep, gst_analytics_dep]
elements = static_library('elements',
  'common/caps.c', 'common/engine.c', 'common/frame-allocator.c', 'common/frame-queue.c',
  'common/frames.c', 'common/metas.c', 'common/pinning.c', 'common/pools.c',
  'common/properties.c', 'common/redactor.c', 'common/stand-in.c', 'common/video.c',
  'common/tensor-pool.c', 'common/analytics.c',
  gst_cuda_dep.found() ? 'common/interop.c' : 'common/interop-absent.c',
  'common/transform/allocation.c', 'common/transform/delivery.c', 'common/transform/events.c',
  'common/transform/negotiation.c', 'common/transform/streaming.c', 'common/transform/tags.c',
  'common/transform/transform.c',
  'filter/caps-query.c', 'filter/filter.c', 'filter/output-caps.c', 'filter/output-colour.c',
  'filter/fork.c', 'filter/output-format.c', 'filter/refusal.c',
  'mandelbrot/source.c',
  'tensor/tensor.c', 'tensor/tensor-caps.c', 'tensor/tensor-metas.c',
  'plugin.c',
  c_args: plugin_args,
  dependencies: elements_deps,
  gnu_symbol_visibility: 'hidden')

exports = files('exports.map')
plugin = shared_library('gstcudaimgfilter',
  link_whole: elements,
  dependencies: elements_deps,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: exports,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
