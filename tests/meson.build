tests_option = get_option('tests')
gst_app_dep = dependency('gstreamer-app-1.0', required: tests_option, include_type: 'system')
gst_check_dep = dependency('gstreamer-check-1.0', required: tests_option, include_type: 'system')
gst_controller_dep = dependency('gstreamer-controller-1.0', required: tests_option,
  include_type: 'system')
if not (gst_app_dep.found() and gst_check_dep.found() and gst_controller_dep.found())
  subdir_done()
endif

test_env = environment({
  'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
})

subdir('support')
subdir('plan')
subdir('elements')
subdir('examples')
subdir('tool')
subdir('python')
subdir('robustness')
subdir('backends')
subdir('aarch64')
subdir('benchmarks/cpu')
if cudart_dep.found()
  subdir('benchmarks/gpu')
endif
