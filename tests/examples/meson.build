# gst-launch-1.0 cannot load a plugin that was built with a sanitizer.
if (get_option('b_sanitize') != 'none' or not has_tool
    or not find_program('gst-launch-1.0', required: false).found())
  subdir_done()
endif

python = find_program('python3')
foreach name : ['scripts', 'manual']
  test(name, python, args: ['-B', files(name + '.py')],
    env: {
      'BUILD_DIR': meson.project_build_root(),
      'GST_PLUGIN_PATH': meson.project_build_root() / 'gst',
      'GST_REGISTRY': meson.current_build_dir() / name + '-registry.bin',
    },
    depends: [plugin, tool, live_preview], suite: 'examples', timeout: 900, protocol: 'tap')
endforeach
