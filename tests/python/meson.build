if not has_python or not find_program('gst-launch-1.0', required: false).found()
  subdir_done()
endif

# With no plugin path, the package must bring its own elements.
foreach name : ['reading', 'tensors', 'samples', 'gpu']
  test('python-' + name, find_program('/usr/bin/python3'), args: ['-B', files(name + '.py')],
    env: {
      'PYTHONPATH': ':'.join(meson.project_build_root() / 'python',
        meson.current_source_dir() / '../examples'),
      'GST_PLUGIN_PATH': '',
      'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
    },
    depends: python_module, suite: 'python', timeout: 300, protocol: 'tap')
endforeach
