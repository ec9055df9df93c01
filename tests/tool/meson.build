if not has_tool
  subdir_done()
endif

# The distribution's Pillow and NumPy are for this one.
system_python = find_program('/usr/bin/python3')
foreach name : ['manners', 'pictures', 'videos']
  test('tool-' + name, system_python, args: ['-B', files(name + '.py')],
    env: {
      'CUDAIMG': tool.full_path(),
      'PYTHONPATH': meson.current_source_dir() / '../examples',
      'GST_REGISTRY': meson.current_build_dir() / name + '-registry.bin',
    },
    depends: tool, suite: 'tool', timeout: 900, protocol: 'tap')
endforeach
