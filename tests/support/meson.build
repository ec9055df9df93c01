support_deps = [gst_dep, gst_base_dep, gst_video_dep, gst_app_dep, gst_check_dep, math_dep]

test_support_dep = declare_dependency(
  link_with: static_library('testsupport',
    'colour.c', 'conversion.c', 'corrections.c', 'demosaic.c', 'format.c', 'guard.c', 'image.c', 'job.c', 'light.c',
    'main.c', 'pipeline.c', 'redaction.c', 'reference.c', 'rig.c', 'runner.c', 'sampling.c',
    'settings.c', 'storage.c', 'tensor.c',
    include_directories: root_include,
    dependencies: support_deps),
  include_directories: root_include,
  dependencies: support_deps)
